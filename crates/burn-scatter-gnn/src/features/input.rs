//! Node features in either form.

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::dense::{Epilogue, add_linear, linear};
use burn_scatter::{Edges, Result};

use crate::SparseFeatures;
use crate::arguments::Argument;

/// Dense or sparse node features, of shape `[nodes, features]`. Create them from a tensor or from [`SparseFeatures`]
/// with `into()`.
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

    /// The shape, `[nodes, features]`.
    pub fn dims(&self) -> [usize; 2] {
        match self {
            Self::Dense(dense) => dense.dims(),
            Self::Sparse(sparse) => sparse.dims(),
        }
    }

    /// These features times `weight`, which is `[features, F]`. The result is `[nodes, F]`.
    ///
    /// # Errors
    ///
    /// A `weight` with the wrong shape, dtype or device.
    pub fn matmul(self, weight: Tensor<2>) -> Result<Tensor<2>> {
        let nodes = self.dims()[0];
        self.project(Argument { operation: "Features::matmul", name: "self" }, nodes, weight)
    }

    /// Multiplies each column by its factor, as an [explainer's](crate::Explainer) mask does. Gradients flow to both.
    ///
    /// # Errors
    ///
    /// Factors with the wrong length or device.
    pub fn scale_columns(self, factors: Tensor<1>) -> Result<Self> {
        let (argument, [rows, columns]) =
            (Argument { operation: "Features::scale_columns", name: "factors" }, self.dims());
        argument.check_shape(factors.dims(), [columns], "with one for each column")?;
        argument.check_device(&factors.device(), &self.device(), "the features")?;
        let factors = factors.cast(self.dtype());
        match self {
            _ if rows * columns == 0 => Ok(self),
            Self::Dense(dense) => Ok(Self::Dense(factors.unsqueeze() * dense)),
            Self::Sparse(sparse) => sparse.scale_columns(factors).map(Self::Sparse),
        }
    }

    /// The first `count` rows. In a sampled block, the first rows are the receivers'.
    ///
    /// # Errors
    ///
    /// A `count` past the number of rows.
    pub fn first_rows(&self, count: usize) -> Result<Self> {
        let [rows, width] = self.dims();
        let argument = Argument { operation: "Features::first_rows", name: "count" };
        Ok(match self {
            _ if count > rows => return Err(argument.value_error(count.to_string(), format!("at most {rows}"))),
            _ if count == rows => self.clone(),
            // Burn cannot narrow to nothing.
            Self::Dense(dense) if count == 0 => Tensor::<2>::zeros([0, width], (&dense.device(), dense.dtype())).into(),
            Self::Dense(dense) => dense.clone().narrow(0, 0, count).into(),
            Self::Sparse(sparse) => sparse.select_rows(&Vec::from_iter(0..count as u32))?.into(),
        })
    }

    /// Multiplies the features of `nodes` nodes by a layer's weight.
    pub(crate) fn project(self, argument: Argument, nodes: usize, weight: Tensor<2>) -> Result<Tensor<2>> {
        self.check(argument, [nodes, weight.dims()[0]], &weight)?;
        match self {
            Self::Dense(dense) => linear(dense, weight, None, Epilogue::NONE),
            Self::Sparse(sparse) => sparse.matmul(weight),
        }
    }

    /// The same with a bias.
    pub(crate) fn map_by(self, argument: Argument, nodes: usize, layer: &Linear) -> Result<Tensor<2>> {
        let (weight, bias) = (layer.weight.val(), layer.bias.as_ref().map(Param::val));
        self.check(argument, [nodes, weight.dims()[0]], &weight)?;
        match self {
            Self::Dense(dense) => linear(dense, weight, bias, Epilogue::NONE),
            Self::Sparse(sparse) => add_linear(sparse.matmul(weight)?, None, bias),
        }
    }

    /// Whether a linear map is better applied before a sum over neighbours than after it.
    ///
    /// The narrower rows are summed. At equal widths, mapping first skips the zeros of a hidden layer, which a sum
    /// would fill, and spares keeping the sums for a backward pass. For features that need no gradient, summing first
    /// spares that pass, or in evaluation a tensor.
    /// A sampled block has far fewer receivers than senders, and mapping only those may outweigh wider sums.
    pub(crate) fn is_mapped_first(&self, weight: &Tensor<2>, edges: &Edges) -> bool {
        /// How many terms of a matrix product take as long as one of a sum along edges.
        const SUM_COST: f64 = 8.0;
        let [d_input, d_output] = weight.dims();
        let spared_rows = edges.senders().num_slots().saturating_sub(edges.receivers().num_slots());
        let spared = spared_rows as f64 * d_input as f64 * d_output as f64;
        match self {
            Self::Dense(_) if spared > SUM_COST * edges.len() as f64 * d_input.saturating_sub(d_output) as f64 => false,
            Self::Dense(dense) => d_output < d_input || (d_output == d_input && dense.is_tracked()),
            Self::Sparse(_) => true,
        }
    }

    /// Checks the shape, and that the dtype and device are those of one of a layer's tensors.
    pub(crate) fn check<const D: usize>(&self, argument: Argument, shape: [usize; 2], like: &Tensor<D>) -> Result<()> {
        argument.check_shape(self.dims(), shape, "the number of nodes by the layer's input width")?;
        argument.check_dtype(self.dtype(), like.dtype(), "the layer")?;
        argument.check_device(&self.device(), &like.device(), "the layer")
    }

    pub(crate) fn device(&self) -> Device {
        match self {
            Self::Dense(dense) => dense.device(),
            Self::Sparse(sparse) => sparse.device(),
        }
    }

    pub(crate) fn dtype(&self) -> DType {
        match self {
            Self::Dense(dense) => dense.dtype(),
            Self::Sparse(sparse) => sparse.dtype(),
        }
    }

    pub(crate) fn cast(self, dtype: DType) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(dense.cast(dtype)),
            Self::Sparse(sparse) => Self::Sparse(sparse.cast(dtype)),
        }
    }

    /// The features as a tensor.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn into_dense(self) -> Result<Tensor<2>> {
        match self {
            Self::Dense(dense) => Ok(dense),
            Self::Sparse(sparse) => sparse.into_dense(),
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
