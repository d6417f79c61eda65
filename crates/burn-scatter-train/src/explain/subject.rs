//! How a caller names a prediction, and is told of nodes.

/// The prediction to explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// That of a node, a graph or a row of a database, at its position among the [predictions](crate::Predictions).
    Example(u32),
    /// That of a source and a target, as in [`Predictions::pairs`](crate::Predictions::pairs).
    Pair([u32; 2]),
}

/// A node of the data, or a row of a database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The position of its kind, or of its table, among the graph's sets of nodes.
    pub set: usize,
    /// Its position in that set.
    pub position: u32,
}
