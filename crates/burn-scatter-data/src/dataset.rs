//! The values that readers return.

use crate::{Direction, Graph, LabelKind, Labels, Split};

/// One graph, or a collection of graphs, for any task.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// A plain graph with the nodes' features, which are not normalised. It has the edges' weights if the files give
    /// any, and their features, which are dense, if those were asked for. A collection's graphs lie side by side in it.
    ///
    /// The readers leave out self-loops, and sort the edges by receiver and then by sender. Only
    /// [`Repeats::Keep`](crate::Repeats::Keep) repeats an edge, and it is the default for edges with times or labels.
    ///
    /// Tables of [two kinds](crate::TableFormat::kinds) give a set of sources, a set of targets, and one set of edges from the
    /// first to the second.
    pub graph: Graph,
    /// In a collection, where each graph's nodes start and the last one's end, `[graphs + 1]`.
    pub node_offsets: Option<Vec<usize>>,
    /// Of each node, or in a collection of each graph. With two kinds, the sources come before the targets.
    pub labels: Labels,
    /// Of each edge, by its id.
    pub edge_labels: Labels,
    /// The splits that the files give. They hold nothing that is unlabelled.
    pub splits: Vec<Split>,
    /// What was skipped, merged or assumed, as messages to show to the user.
    pub notes: Vec<String>,
}

/// What to read of a [`Dataset`]. The default is undirected edges, and neither labels nor edge features.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// What an edge in a file stands for.
    pub direction: Direction,
    /// How to read the labels, if they are needed.
    pub labels: Option<LabelKind>,
    /// Where labels have several columns and no header, the one to read, counted from 1.
    pub label: Option<usize>,
    /// Whether to read the edges' features, if there are any. With a trained encoding, that decides.
    pub edge_features: bool,
    /// Whether tables that do not [state their kinds](crate::TableFormat::kinds) are judged by their ids. Sources and
    /// targets are then two kinds if no id is both. If some are, and nothing else says that the two columns hold the same
    /// things, the tables are refused. Without this, they have one kind.
    pub infers_kinds: bool,
}

impl Dataset {
    /// Each graph of a collection, with its nodes numbered from 0. It is `None` for a data set of one graph.
    ///
    /// # Panics
    ///
    /// The iterator panics if the fields were edited so that `graph` is not plain, or lacks a node of `node_offsets`.
    pub fn graphs(&self) -> Option<impl ExactSizeIterator<Item = Graph>> {
        Some(self.node_offsets.as_ref()?.array_windows().map(|&[start, end]| {
            let nodes = Vec::from_iter(start as u32..end as u32);
            self.graph.induced(&nodes).unwrap_or_else(|error| panic!("Dataset::graphs: {error}")).graph
        }))
    }
}

/// One graph, with no labels, splits or notes.
impl From<Graph> for Dataset {
    fn from(graph: Graph) -> Self {
        let (labels, edge_labels) = (Labels::None, Labels::None);
        Self { graph, node_offsets: None, labels, edge_labels, splits: Vec::new(), notes: Vec::new() }
    }
}
