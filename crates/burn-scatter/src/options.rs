//! The choices that operations offer.

use serde::{Deserialize, Serialize};

/// How the elements that meet in a slot are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reduce {
    /// Their sum. Integers wrap.
    Sum,
    /// Their mean. Integers round toward −∞.
    Mean,
    /// Their product, which is 1 for an empty slot. Integers wrap.
    Prod,
    /// The least, or NaN if there is one. Tied elements share the gradient equally.
    Min,
    /// The greatest, or NaN if there is one. Tied elements share the gradient equally.
    Max,
    /// The last, which alone gets the gradient.
    Assign,
}

/// Which end of the order [`scatter_arg`](crate::scatter_arg) looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Extremum {
    /// The least element.
    Min,
    /// The greatest element.
    Max,
}

impl From<Extremum> for Reduce {
    fn from(extremum: Extremum) -> Self {
        match extremum {
            Extremum::Min => Self::Min,
            Extremum::Max => Self::Max,
        }
    }
}

/// The part that a base tensor plays in the slots that get elements. The other slots keep their
/// value either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Base {
    /// It joins as one more, first, element.
    Include,
    /// None.
    Exclude,
}
