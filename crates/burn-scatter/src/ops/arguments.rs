//! The values that the extension traits take. Every tensor of positions here is i32.

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, DType, ExtensionType, Shape, TensorMetadata};
use serde::{Deserialize, Serialize};

use crate::{Base, Reduce};

/// A float or an integer tensor.
#[derive(Clone, Debug, ExtensionType)]
pub enum Values<B: Backend> {
    /// A float tensor.
    Float(FloatTensor<B>),
    /// An integer tensor.
    Int(IntTensor<B>),
}

/// Optional [`Values`]. Burn's dispatch cannot route an `Option`.
#[derive(Clone, Debug, ExtensionType)]
pub enum MaybeValues<B: Backend> {
    /// No tensor.
    None,
    /// A tensor.
    Some(#[extension_type] Values<B>),
}

/// The slot of every row.
#[derive(Clone, Debug, ExtensionType)]
pub struct Grouping<B: Backend> {
    /// One slot for each row.
    pub slots: IntTensor<B>,
    /// The rows by slot, where that is known already.
    #[extension_type]
    pub adjacency: Adjacency<B>,
}

/// Rows or edges in the order of their slots, as [`sort_slots`](super::ScatterOps::sort_slots)
/// returns them.
#[derive(Clone, Debug, ExtensionType)]
pub enum Adjacency<B: Backend> {
    /// To be sorted by whichever pass needs it.
    Unsorted,
    /// Sorted.
    Sorted {
        /// The rows or edges, by slot.
        order: IntTensor<B>,
        /// Where each slot starts in `order`, and where the last ends.
        offsets: IntTensor<B>,
        /// The row that each entry of `order` reads: an edge's other end, or the row itself.
        peers: IntTensor<B>,
    },
}

/// Edges, grouped by either end.
#[derive(Clone, Debug, ExtensionType)]
pub struct EdgeLists<B: Backend> {
    /// By the node that they leave.
    #[extension_type]
    pub senders: Grouping<B>,
    /// By the node that they reach.
    #[extension_type]
    pub receivers: Grouping<B>,
}

/// The dims `first..=last` of a tensor, which an index addresses as one run of rows. Earlier dims
/// reuse the index, and later ones make up a row.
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

/// One reduction of rows into slots.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scatter {
    /// The dims that the index addresses.
    pub span: Span,
    /// The output's length along `span.dim`.
    pub size: usize,
    /// How elements are combined.
    pub reduce: Reduce,
    /// The part that a base plays, if one is given.
    pub base: Base,
    /// Multiplies a sum before the base joins. It must be 1 for the other reductions.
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
}

impl<B: Backend> Values<B> {
    pub(crate) fn float(self) -> FloatTensor<B> {
        match self {
            Self::Float(tensor) => tensor,
            Self::Int(_) => panic!("expected a float tensor"),
        }
    }

    pub(crate) fn int(self) -> IntTensor<B> {
        match self {
            Self::Int(tensor) => tensor,
            Self::Float(_) => panic!("expected an integer tensor"),
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        match self {
            Self::Float(tensor) => tensor.shape(),
            Self::Int(tensor) => tensor.shape(),
        }
    }

    pub(crate) fn dtype(&self) -> DType {
        match self {
            Self::Float(tensor) => tensor.dtype(),
            Self::Int(tensor) => tensor.dtype(),
        }
    }
}

impl<B: Backend> MaybeValues<B> {
    pub(crate) fn into_option(self) -> Option<Values<B>> {
        match self {
            Self::None => None,
            Self::Some(values) => Some(values),
        }
    }
}

impl<B: Backend> From<Option<Values<B>>> for MaybeValues<B> {
    fn from(values: Option<Values<B>>) -> Self {
        values.map_or(Self::None, Self::Some)
    }
}

impl<B: Backend> Grouping<B> {
    /// Rows that are not sorted yet.
    pub fn unsorted(slots: IntTensor<B>) -> Self {
        Self { slots, adjacency: Adjacency::Unsorted }
    }

    /// Sorted rows, each of which reads itself.
    pub(crate) fn sorted(slots: IntTensor<B>, order: IntTensor<B>, offsets: IntTensor<B>) -> Self {
        Self { slots, adjacency: Adjacency::Sorted { peers: order.clone(), order, offsets } }
    }
}

/// The type that arithmetic on values of this one is done in.
pub(crate) fn wide_dtype(dtype: DType) -> DType {
    if matches!(dtype, DType::F16 | DType::BF16) { DType::F32 } else { dtype }
}
