//! How several values become one.

use burn::config::Config;
use burn_scatter::Reduce;

/// How a node's messages, or a graph's nodes, are combined into one value. With no inputs, the result is 0.
#[derive(Config, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aggregation {
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// The largest, in each column. Ties share the gradient.
    Max,
}

impl From<Aggregation> for Reduce {
    fn from(aggregation: Aggregation) -> Self {
        match aggregation {
            Aggregation::Sum => Self::Sum,
            Aggregation::Mean => Self::Mean,
            Aggregation::Max => Self::Max,
        }
    }
}
