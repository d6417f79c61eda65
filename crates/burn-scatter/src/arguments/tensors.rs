//! Tensors, as the extension traits take them.

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, DType, ExtensionType, Shape, TensorMetadata};

/// A float or an integer tensor.
#[derive(Clone, Debug, ExtensionType)]
pub enum Values<B: Backend> {
    /// A float tensor.
    Float(FloatTensor<B>),
    /// An integer tensor.
    Int(IntTensor<B>),
}

/// The segment of every row.
#[derive(Clone, Debug, ExtensionType)]
pub struct Grouping<B: Backend> {
    /// One segment for each row.
    pub slots: IntTensor<B>,
    /// The rows by slot, where that is known already.
    #[extension_type]
    pub(crate) adjacency: Adjacency<B>,
}

/// Rows or edges in the order of their segments. It is no `Option` because Burn's dispatch cannot route one.
#[derive(Clone, Debug, ExtensionType)]
pub enum Adjacency<B: Backend> {
    /// To be sorted by whichever pass needs it.
    Unsorted,
    /// In compressed sparse row (CSR) form.
    Sorted {
        /// The rows or edges, by segment.
        order: IntTensor<B>,
        /// Where each segment starts in `order`, and where the last ends.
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

impl<B: Backend> Values<B> {
    /// The float tensor.
    ///
    /// # Panics
    ///
    /// If it holds integers.
    pub fn float(self) -> FloatTensor<B> {
        match self {
            Self::Float(tensor) => tensor,
            Self::Int(_) => panic!("expected a float tensor"),
        }
    }

    /// The integer tensor.
    ///
    /// # Panics
    ///
    /// If it holds floats.
    pub fn int(self) -> IntTensor<B> {
        match self {
            Self::Int(tensor) => tensor,
            Self::Float(_) => panic!("expected an integer tensor"),
        }
    }

    pub(crate) fn as_float(&self) -> Option<&FloatTensor<B>> {
        match self {
            Self::Float(tensor) => Some(tensor),
            Self::Int(_) => None,
        }
    }

    pub(crate) fn map_float(self, convert: impl FnOnce(FloatTensor<B>) -> FloatTensor<B>) -> Self {
        match self {
            Self::Float(tensor) => Self::Float(convert(tensor)),
            integers => integers,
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

impl<B: Backend> Grouping<B> {
    /// Rows that are not sorted yet.
    pub fn unsorted(slots: IntTensor<B>) -> Self {
        Self { slots, adjacency: Adjacency::Unsorted }
    }
}

/// The type that arithmetic on values of this one is done in.
pub(crate) fn wide_dtype(dtype: DType) -> DType {
    if matches!(dtype, DType::F16 | DType::BF16) { DType::F32 } else { dtype }
}
