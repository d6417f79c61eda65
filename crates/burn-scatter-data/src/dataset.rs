//! The values that readers return.

use std::ops::Range;

use crate::{DenseMatrix, Direction, LabelKind, Labels, Matrix, SparseMatrix, Split};

/// One graph, or a collection of graphs, for any task.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// One row per node, not normalised.
    pub features: Matrix,
    /// The node that each directed edge leaves, `[edges]`.
    ///
    /// There are no self-loops, and edges are sorted by receiver and then by sender. Only
    /// [`Repeats::Keep`](crate::Repeats::Keep) repeats any.
    pub senders: Vec<u32>,
    /// The node that each directed edge enters, `[edges]`.
    pub receivers: Vec<u32>,
    /// The weight of each directed edge, `[edges]`, if the files give any. Finite and not negative.
    pub weights: Option<Vec<f32>>,
    /// If they were asked for, and the files give any.
    pub edge_features: Option<DenseMatrix>,
    /// In a collection, where each graph's nodes start and the last one's end, `[graphs + 1]`.
    pub node_offsets: Option<Vec<usize>>,
    /// Of each node, or in a collection of each graph.
    pub labels: Labels,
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
}

impl Dataset {
    /// In a collection, each graph's rows in `features` and its positions in `senders`.
    pub fn graphs(&self) -> Option<impl ExactSizeIterator<Item = [Range<usize>; 2]>> {
        let offsets = self.node_offsets.as_ref()?.array_windows();
        Some(offsets.map(|&[start, end]| [start..end, edges_into(&self.receivers, start..end)]))
    }

    /// A graph with nothing but features and edges.
    pub(crate) fn new(
        features: impl Into<Matrix>,
        (senders, receivers): (Vec<u32>, Vec<u32>),
        notes: Vec<String>,
    ) -> Self {
        let (features, labels, splits) = (features.into(), Labels::None, Vec::new());
        Self {
            features,
            senders,
            receivers,
            weights: None,
            edge_features: None,
            node_offsets: None,
            labels,
            splits,
            notes,
        }
    }
}

impl From<NodeDataset> for Dataset {
    fn from(data: NodeDataset) -> Self {
        let names = (0..data.classes).map(|class| class.to_string()).collect();
        Self {
            weights: data.weights,
            labels: Labels::Classes { names, classes: data.labels },
            splits: vec![Split { train: data.train, validation: data.validation, test: data.test }],
            ..Self::new(data.features, (data.senders, data.receivers), Vec::new())
        }
    }
}

/// The positions of the edges that enter these nodes.
pub(crate) fn edges_into(receivers: &[u32], nodes: Range<usize>) -> Range<usize> {
    let first_edge_into = |node| receivers.partition_point(|&receiver| (receiver as usize) < node);
    first_edge_into(nodes.start)..first_edge_into(nodes.end)
}

/// One graph whose nodes are to be classified.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct NodeDataset {
    /// The number of nodes. Every node id is below it.
    pub nodes: usize,
    /// The number of classes. Every label is below it.
    pub classes: usize,
    /// One row per node, not normalised.
    pub features: SparseMatrix,
    /// The node that each directed edge leaves, `[edges]`.
    ///
    /// There are no repeats or self-loops, and edges are sorted by receiver and then by sender.
    /// Both directions are listed unless the graph was read as [`Directed`](crate::Direction::Directed).
    pub senders: Vec<u32>,
    /// The node that each directed edge enters, `[edges]`, in the order of `senders`.
    pub receivers: Vec<u32>,
    /// The weight of each directed edge, `[edges]`, if the files give any. Finite and not negative.
    pub weights: Option<Vec<f32>>,
    /// The class of each node, `[nodes]`. A node with no class is in no split.
    pub labels: Vec<Option<u32>>,
    /// The nodes to train on, ascending.
    pub train: Vec<u32>,
    /// The nodes to choose a model on, ascending. It may be empty.
    pub validation: Vec<u32>,
    /// The nodes to report accuracy on, ascending.
    pub test: Vec<u32>,
}

/// A directed edge. The order of the fields is the order that edges sort in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge {
    pub receiver: u32,
    pub sender: u32,
}

impl Edge {
    pub fn reversed(self) -> Self {
        Self { receiver: self.sender, sender: self.receiver }
    }
}
