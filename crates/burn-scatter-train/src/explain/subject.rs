//! How a caller names a prediction, and is told of nodes.

/// The prediction to explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The prediction for a node, a graph or a database row, given by its position in the
    /// [predictions](crate::Predictions).
    Example(u32),
    /// The prediction for a source and a target, as in [`Predictions::pairs`](crate::Predictions::pairs).
    Pair([u32; 2]),
}

/// A node of the data, or a row of a database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The position of the node's kind, or of the row's table, among the graph's node sets.
    pub set: usize,
    /// The node's position in that set.
    pub position: u32,
}
