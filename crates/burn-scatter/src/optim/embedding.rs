//! An embedding table whose gradient is only as large as the rows looked up.

use burn::backend::Dispatch;
use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{DType, Device, FloatDType, Int, Tensor};

use super::lookup::{Lookup, TableIds};
use crate::arguments::wide_dtype;
use crate::functions::call::{Call, reshaped};
use crate::ops::{Grouping, ScatterOps};
use crate::{Reduce, Segments};

/// The settings of a [`SparseEmbedding`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct SparseEmbeddingConfig {
    /// The number of ids.
    pub rows: usize,
    /// The length of each id's vector.
    pub width: usize,
    /// An id that gives zeros, is never trained, and is not counted in a bag's mean.
    pub padding: Option<usize>,
    /// How the table starts.
    #[config(default = "Initializer::Normal { mean: 0.0, std: 1.0 }")]
    pub initializer: Initializer,
}

impl SparseEmbeddingConfig {
    /// The table. Like Burn's parameters, it is filled on first use.
    ///
    /// # Errors
    ///
    /// A padding id outside `0..rows`, or a size past the device's limits.
    pub fn init(&self, device: &Device) -> crate::Result<SparseEmbedding> {
        let (call, shape) = (Call::new("SparseEmbeddingConfig::init", device)?, [self.rows, self.width]);
        call.check_positions(&"the set of ids", &[self.rows])?;
        call.check_fits(&"the table", &shape, DType::from(device.settings().float_dtype).size())?;
        if let Some(padding) = self.padding.filter(|&padding| padding >= self.rows) {
            return Err(call.value_error("padding", padding, format_args!("an id below {}", self.rows)));
        }
        let weight = self.initializer.init_with(shape, Some(self.rows), Some(self.width), device);
        Ok(SparseEmbedding { weight: weight.set_require_grad(false), padding: self.padding })
    }
}

/// An embedding table that is looked up, differentiated and stepped row by row.
///
/// Burn's gradients are dense, so autodiff never sees the table. Each lookup gives a fresh leaf,
/// and a [`Lookup`] that finds its gradient for a [`SparseOptimizer`](super::SparseOptimizer).
/// Burn's own optimizers leave the table alone. It is saved and moved with the module that holds it.
///
/// A step writes in place only while nothing else holds the table. **A live clone of the model,
/// one from `valid()` included, costs a copy of the table** at the next step.
///
/// ```
/// use burn::tensor::{Device, Int, Tensor};
/// use burn_scatter::optim::{SparseAdamConfig, SparseEmbeddingConfig};
///
/// let device = Device::flex().autodiff();
/// let mut table = SparseEmbeddingConfig::new(1000, 8).init(&device)?;
/// let mut optimizer = SparseAdamConfig::new().init()?;
///
/// let (vectors, lookup): (Tensor<2>, _) = table.lookup(Tensor::<1, Int>::from_data([3, 999, 3], &device))?;
/// let gradients = vectors.square().sum().backward();
/// optimizer.step(0.01, &mut table, [lookup.gradient(&gradients)?])?;
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
pub struct SparseEmbedding {
    /// `[rows, width]`. Replace it to start from vectors of your own. The padding id's row is ignored.
    pub weight: Param<Tensor<2>>,
    #[module(skip)]
    padding: Option<usize>,
}

impl SparseEmbedding {
    /// The vectors of `ids`, which may have any shape: `[..]` gives `[.., width]`.
    ///
    /// # Errors
    ///
    /// An id outside `0..rows`, ids on another device, an output rank other than `I + 1`, or a table
    /// that has a LoRA adapter.
    pub fn lookup<const I: usize, const O: usize>(&self, ids: Tensor<I, Int>) -> crate::Result<(Tensor<O>, Lookup)> {
        let call = Call::new("SparseEmbedding::lookup", &self.weight.lazy_device())?;
        if O != I + 1 {
            return Err(call.rank_error("output", O, format_args!("{}, one more than that of `ids`", I + 1)));
        }
        let shape = ids.dims();
        let (vectors, lookup) = self.gather(call, ids)?;
        Ok((reshaped(vectors, &[&shape[..], &lookup.rows.table_shape[1..]].concat()), lookup))
    }

    /// The sum or mean of the vectors in each bag, as `[bags, width]`. `bags` has a row for each of
    /// `ids`. A bag that is empty, or all padding, gives zeros.
    ///
    /// # Errors
    ///
    /// Those of [`lookup`](Self::lookup), bags of another length, or another reduction.
    pub fn bags(&self, ids: Tensor<1, Int>, bags: &Segments, reduce: Reduce) -> crate::Result<(Tensor<2>, Lookup)> {
        let call = Call::new("SparseEmbedding::bags", &self.weight.lazy_device())?;
        if !matches!(reduce, Reduce::Sum | Reduce::Mean) {
            return Err(call.value_error("reduce", format_args!("{reduce:?}"), "Sum or Mean"));
        }
        call.check_shape("ids", &ids.dims(), &[bags.len()], "with one id for each row of `bags`")?;
        call.check_device("bags", &bags.device())?;
        let site = call.site.clone();
        let (vectors, lookup) = self.gather(call, ids)?;
        let Some(padding) = self.padding.filter(|_| reduce == Reduce::Mean && !bags.is_empty()) else {
            return Ok((bags.reduce(vectors, 0, reduce)?, lookup));
        };
        let (dtype, wide) = (vectors.dtype(), wide_dtype(vectors.dtype()));
        let counted =
            site.leave(lookup.rows.slots.clone()).not_equal_scalar(padding as i64).cast(FloatDType::from(wide));
        let counts = bags.reduce(counted, 0, Reduce::Sum)?.clamp_min(1.0).unsqueeze_dim(1);
        Ok(((bags.reduce(vectors.cast(wide), 0, Reduce::Sum)? / counts).cast(dtype), lookup))
    }

    fn gather<const I: usize>(&self, mut call: Call, ids: Tensor<I, Int>) -> crate::Result<(Tensor<2>, Lookup)> {
        if self.weight.adapter().is_some() {
            return Err(call.value_error("weight", "adapted by LoRA", "a plain table; leave it out of LoRA's targets"));
        }
        let weight = self.weight.val();
        let (device, table_shape) = (weight.device(), weight.dims());
        let slots = call.flat_list("ids", ids, table_shape[0])?;
        let [len] = slots.dims();
        let table = call.values("weight", weight.without_autodiff())?;
        call.check_output_fits(&[len, table_shape[1]])?;
        let rows = Dispatch::index_select(table, Grouping::unsorted(slots.clone().into_dispatch()), 0);
        let leaf = with_autodiff_of(&device, call.output(rows));
        let leaf = if device.is_autodiff() { leaf.require_grad() } else { leaf };
        let vectors = match self.padding.filter(|_| len * table_shape[1] > 0) {
            None => leaf.clone(),
            Some(padding) => {
                let is_padding = call.site.leave(slots.clone()).equal_scalar(padding as i64);
                leaf.clone().mask_fill(is_padding.unsqueeze_dim::<2>(1).expand(leaf.shape()), 0.0)
            }
        };
        Ok((vectors, Lookup { rows: TableIds { table: self.weight.id, table_shape, slots }, leaf }))
    }

    /// Replaces the table by what `step` makes of it, and holds no other handle to it meanwhile.
    pub(super) fn update(&mut self, step: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        let device = self.weight.lazy_device();
        let stand_in = Param::initialized(self.weight.id, Tensor::empty([0, 0], &device));
        let weight = std::mem::replace(&mut self.weight, stand_in);
        self.weight = weight.map(|table| with_autodiff_of(&device, step(table.without_autodiff())));
    }
}

fn with_autodiff_of(device: &Device, tensor: Tensor<2>) -> Tensor<2> {
    match device.gradient_checkpointing_strategy() {
        Some(strategy) => tensor.autodiff().with_gradient_checkpointing_strategy(strategy),
        None => tensor,
    }
}
