//! Which dims an index addresses, and what is done along them.

use burn_scatter_core::{Axis, Geometry};
use serde::{Deserialize, Serialize};

use crate::{Base, Reduce};

/// The dims `first..=last` of a tensor, which an index addresses as one flat list of rows. The same index is reused
/// along the earlier dims, and the later dims make up a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The first dim.
    pub first: usize,
    /// The dim that the index runs along.
    pub dim: usize,
    /// The last dim.
    pub last: usize,
}

/// How an index addresses a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexLayout {
    /// The lengths of the source's dims within its [`Span`].
    pub rows: Vec<usize>,
    /// The index's lengths in the same dims: those of the source, or 1.
    pub index: Vec<usize>,
    /// Which of those dims the index runs along.
    pub dim: usize,
    /// The output's length in that dim.
    pub size: usize,
}

/// One reduction of rows into segments.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scatter {
    /// The dims that the index addresses.
    pub span: Span,
    /// The output's length along `span.dim`.
    pub size: usize,
    /// How elements are combined.
    pub reduce: Reduce,
    /// Whether the base, if there is one, is included in the reduction.
    pub base: Base,
    /// Multiplies a sum before the base is added. It must be 1 for the other reductions.
    pub scale: f64,
}

impl Scatter {
    /// A reduction that includes its base and scales nothing.
    pub fn new(span: Span, size: usize, reduce: Reduce) -> Self {
        Self { span, size, reduce, base: Base::Include, scale: 1.0 }
    }
}

impl Span {
    /// The span of a rank-1 index.
    pub fn along(dim: usize) -> Self {
        Self { first: dim, dim, last: dim }
    }

    /// Flattens the shapes of a tensor of rows and of the tensor of their segments.
    #[doc(hidden)]
    pub fn geometry(self, rows: &[usize], slots: &[usize]) -> Geometry {
        Geometry {
            planes: rows[..self.first].iter().product(),
            rows: rows[self.first..=self.last].iter().product(),
            slots: slots[self.first..=self.last].iter().product(),
            width: rows[self.last + 1..].iter().product(),
        }
    }

    pub(crate) fn axis(self, rows: &[usize]) -> Axis {
        Axis { len: rows[self.dim] as u32, stride: rows[self.dim + 1..=self.last].iter().product::<usize>() as u32 }
    }
}
