//! The choices that operations offer.

use serde::{Deserialize, Serialize};

/// How the elements of a segment, which are those with the same index, are combined.
///
/// An empty segment gives 0, or 1 for [`Prod`](Self::Prod).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reduce {
    /// The sum. Integers wrap on overflow. Floats are summed pairwise or in f64, so long segments stay accurate.
    Sum,
    /// The mean. For integers it rounds toward −∞, and is exact even if the sum would overflow.
    Mean,
    /// The product. Integers wrap on overflow.
    ///
    /// The gradient uses no division, so it is exact with zeros: `[0, 3, 4]` gives `[12, 0, 0]`.
    ///
    /// A segment of finite values that contains a zero has the product 0 in any order, even if the other values
    /// overflow. Those other values get the gradient 0. To guarantee this, floats take a second product, of the signs
    /// of the source and the base. ∞ × 0 is NaN.
    Prod,
    /// The minimum. Tied elements share the gradient equally. A segment with a NaN gives NaN, and its gradient is
    /// unspecified.
    Min,
    /// The maximum, with the same rules for ties and NaN as [`Min`](Self::Min).
    Max,
    /// The last element, which gets the whole gradient.
    Assign,
}

/// Whether [`scatter_arg`](crate::scatter_arg) finds the minimum or the maximum.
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

/// Whether [`scatter_reduce_into`](crate::scatter_reduce_into) includes the base tensor's values in the reduction.
///
/// A segment with no elements keeps the base's value either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Base {
    /// The base's value counts as one more element, before the others.
    Include,
    /// The base's value is ignored, and is overwritten by the result.
    Exclude,
}
