//! The value that the readers of single graphs return.

use crate::SparseMatrix;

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
