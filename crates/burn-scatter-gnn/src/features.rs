//! The input of a layer.

use burn::tensor::Tensor;
use burn_scatter::Result;

use crate::SparseFeatures;
use crate::arguments::Argument;

/// Node features, `[nodes, features]`. Layers take either form through `From`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Features {
    /// Every value is stored.
    Dense(Tensor<2>),
    /// Only the values other than zero are stored.
    Sparse(SparseFeatures),
}

impl Features {
    /// Applies [`burn_scatter::dropout`] to the stored values, with or without autodiff.
    ///
    /// # Errors
    ///
    /// A probability outside `0..=1`.
    pub fn dropout(self, probability: f64) -> Result<Self> {
        match self {
            Self::Dense(dense) => burn_scatter::dropout(dense, probability).map(Self::Dense),
            Self::Sparse(sparse) => sparse.dropout(probability).map(Self::Sparse),
        }
    }

    /// Multiplies the features of `nodes` nodes by a layer's weight.
    pub(crate) fn project(self, argument: Argument, nodes: usize, weight: Tensor<2>) -> Result<Tensor<2>> {
        let (dims, dtype, device) = match &self {
            Self::Dense(dense) => (dense.dims(), dense.dtype(), dense.device()),
            Self::Sparse(sparse) => (sparse.dims(), sparse.dtype(), sparse.device()),
        };
        argument.check_shape(dims, [nodes, weight.dims()[0]], "the graph's nodes by the layer's inputs")?;
        argument.check_dtype(dtype, weight.dtype(), "the layer")?;
        argument.check_device(&device, &weight.device(), "the layer")?;
        match self {
            Self::Dense(dense) => Ok(dense.matmul(weight)),
            Self::Sparse(sparse) => sparse.matmul(weight),
        }
    }
}

impl From<Tensor<2>> for Features {
    fn from(dense: Tensor<2>) -> Self {
        Self::Dense(dense)
    }
}

impl From<SparseFeatures> for Features {
    fn from(sparse: SparseFeatures) -> Self {
        Self::Sparse(sparse)
    }
}
