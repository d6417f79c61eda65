//! The user's names for what a network takes.

use burn_scatter_data::Graph;

use super::Node;
use crate::data::degrees_width;
use crate::pairs::Sides;
use crate::stored::Description;

pub const VOTES: &str = "(labels of neighbours)";

/// Of a graph that was prepared for a model.
pub struct Names<'a> {
    model: &'a Description,
    graph: &'a Graph,
    sides: &'a Sides,
    /// For each set of nodes, and last for the edges, if the columns have any.
    given: Vec<Vec<String>>,
}

impl<'a> Names<'a> {
    pub fn new(model: &'a Description, graph: &'a Graph, sides: &'a Sides) -> Self {
        Self { model, graph, sides, given: model.preparation.encoding.feature_names() }
    }

    /// The edge of the user's that this one stands for. Both directions of an undirected edge are one.
    pub fn edge(&self, id: u32, mut ends: [u32; 2]) -> [Node; 2] {
        let has_reverses = self.model.preparation.steps.reverses.is_some();
        if !self.sides.is_directed {
            ends.sort_unstable();
        } else if has_reverses && id as usize >= self.graph.num_edges() / 2 {
            ends.reverse();
        }
        ends.map(|node| match node.checked_sub(self.sides.sources.end) {
            Some(position) => Node { set: 1, position },
            None => Node { set: 0, position: node },
        })
    }

    /// The features of two kinds are side by side, and any degrees follow them.
    pub fn node_feature(&self, at: usize) -> String {
        let preparation = &self.model.preparation;
        let degrees = preparation.steps.degrees.as_ref().map_or(0, |_| degrees_width(preparation.directed));
        match preparation.kinds {
            _ if at + degrees >= self.graph.features().width() => "(degrees)".into(),
            _ if preparation.steps.positions.is_some() => format!("(node {at} itself)"),
            Some([first, _]) if at >= first => format!("target {}", self.feature(1, at - first)),
            Some(_) => format!("source {}", self.feature(0, at)),
            None => self.feature(0, at),
        }
    }

    /// Marked reverses have their own copy of the columns, and a last one that marks them.
    pub fn edge_features(&self) -> Vec<String> {
        let (steps, width) =
            (&self.model.preparation.steps, self.graph.edges().features().map_or(0, |rows| rows.width()));
        let own = if steps.reverses == Some(true) { width / 2 } else { width };
        let name = |at: usize| match at % own.max(1) {
            _ if at == 2 * own => "(direction of edges)".into(),
            at if steps.takes_weights_as_feature && at + 1 == own => "(weights of edges)".into(),
            at => format!("edge {}", self.feature(self.given.len().max(1) - 1, at)),
        };
        (0..width).map(name).collect()
    }

    /// A name from [`feature_names`](burn_scatter_data::TableEncoding::feature_names), or else a number from 1.
    pub fn feature(&self, set: usize, at: usize) -> String {
        match self.given.get(set).and_then(|names| names.get(at)) {
            Some(name) if let Some(id) = name.strip_prefix('=') => format!("(node {id} itself)"),
            Some(name) if let Some(column) = name.strip_suffix('=') => format!("{column} (missing)"),
            Some(name) => name.clone(),
            None => format!("feature {}", at + 1),
        }
    }
}
