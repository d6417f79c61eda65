//! An embedding table whose gradient is only as large as the rows looked up.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use burn::backend::Dispatch;
use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{DType, Device, FloatDType, Int, Tensor};

use super::lookup::{Lookup, TableIds};
use super::misuse::{Fate, History, REMEDY};
use crate::arguments::wide_dtype;
use crate::backends::dispatch::Route;
use crate::functions::call::{Call, reshaped, resized};
use crate::functions::positions::upload;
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
    /// The initial values of the table.
    #[config(default = "Initializer::Normal { mean: 0.0, std: 1.0 }")]
    pub initializer: Initializer,
}

impl SparseEmbeddingConfig {
    /// Makes the table. Like Burn's parameters, it is filled on first use.
    ///
    /// # Errors
    ///
    /// A padding id outside `0..rows`, or a size that exceeds the device's limits.
    pub fn init(&self, device: &Device) -> crate::Result<SparseEmbedding> {
        let (call, shape) = (Call::new("SparseEmbeddingConfig::init", device)?, [self.rows, self.width]);
        call.check_positions(&"the set of ids", &[self.rows])?;
        call.check_fits(&"the table", &shape, DType::from(device.settings().float_dtype).size())?;
        if let Some(padding) = self.padding.filter(|&padding| padding >= self.rows) {
            return Err(call.value_error("padding", padding, format_args!("an id below {}", self.rows)));
        }
        let weight = self.initializer.init_with(shape, Some(self.rows), Some(self.width), device);
        Ok(SparseEmbedding {
            weight: weight.set_require_grad(false),
            padding: self.padding,
            history: History::default(),
            clones: Arc::default(),
        })
    }
}

/// An embedding table that is looked up, differentiated and stepped row by row.
///
/// Burn's gradients are dense, so the table is hidden from autodiff. Each lookup returns its vectors as a new leaf
/// tensor, together with a [`Lookup`] that finds their gradient for a [`SparseOptimizer`](super::SparseOptimizer). The
/// table is saved and moved with the module that contains it.
///
/// Burn's own optimizers never update the table. If a backward pass reaches a lookup and its `Lookup` is then dropped
/// unused, the next lookup is an error. To freeze the table, call [`Lookup::discard`], since Burn's `no_grad` and
/// `freeze` do not affect it. Leave the table out of LoRA's targets.
///
/// **A live clone of the model makes the next step copy the whole table.** `valid()` makes such a clone. If three
/// steps in a row copy a table of 262,144 elements or more, one warning is logged.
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
    #[module(skip)]
    history: History,
    /// Held by the clones that were made since the last step, which share the table's memory.
    #[module(skip)]
    clones: Arc<()>,
}

impl SparseEmbedding {
    /// The vectors of `ids`, which may have any shape: `[..]` gives `[.., width]`.
    ///
    /// The ids are checked on the device, so on a GPU this waits for the check.
    /// [`lookup_from_host`](Self::lookup_from_host) does not wait.
    ///
    /// # Errors
    ///
    /// An id outside `0..rows`, ids on another device, an output rank other than `I + 1`, or a table with a LoRA
    /// adapter. It is also an error if the gradient of an earlier lookup was dropped.
    pub fn lookup<const I: usize, const O: usize>(&self, ids: Tensor<I, Int>) -> crate::Result<(Tensor<O>, Lookup)> {
        let call = Call::new("SparseEmbedding::lookup", &self.weight.lazy_device())?;
        call.require_rank(O == I + 1, "output", O, format_args!("{}, one more than the rank of `ids`", I + 1))?;
        let shape = ids.dims();
        let (vectors, lookup) = self.gather(call, |call, rows| call.flat_list("ids", ids, rows))?;
        Ok((reshaped(vectors, &[&shape[..], &lookup.rows.table_shape[1..]].concat()), lookup))
    }

    /// [`lookup`](Self::lookup) for ids in main memory. They are checked there, so nothing is read back from the device.
    ///
    /// # Errors
    ///
    /// The errors of [`lookup`](Self::lookup).
    pub fn lookup_from_host(&self, ids: &[u32]) -> crate::Result<(Tensor<2>, Lookup)> {
        self.gather(Call::new("SparseEmbedding::lookup_from_host", &self.weight.lazy_device())?, |call, rows| {
            call.check_positions(&"`ids`", &[ids.len()])?;
            call.check_host_list("ids", ids, rows)?;
            Ok(upload(ids.iter().map(|&id| id as usize), &call.site))
        })
    }

    /// The sum or mean of the vectors in each bag of ids, as `[bags, width]`, like PyTorch's `EmbeddingBag`.
    ///
    /// `bags` assigns each entry of `ids` to a bag. A bag that is empty, or contains only the padding id, gives zeros.
    ///
    /// # Errors
    ///
    /// The errors of [`lookup`](Self::lookup), bags of another length, or another reduction.
    pub fn bags(&self, ids: Tensor<1, Int>, bags: &Segments, reduce: Reduce) -> crate::Result<(Tensor<2>, Lookup)> {
        let call = Call::new("SparseEmbedding::bags", &self.weight.lazy_device())?;
        call.check_sum_or_mean(reduce)?;
        call.check_shape("ids", &ids.dims(), &[bags.len()], "with one id for each row of `bags`")?;
        call.check_device("bags", &bags.device())?;
        let site = call.site.clone();
        let (vectors, lookup) = self.gather(call, |call, rows| call.flat_list("ids", ids, rows))?;
        let Some(padding) = self.padding.filter(|_| reduce == Reduce::Mean && !bags.is_empty()) else {
            return Ok((bags.reduce(vectors, 0, reduce)?, lookup));
        };
        let (dtype, wide) = (vectors.dtype(), wide_dtype(vectors.dtype()));
        let counted =
            site.leave(lookup.rows.slots.clone()).not_equal_scalar(padding as i64).cast(FloatDType::from(wide));
        let counts = bags.reduce(counted, 0, Reduce::Sum)?.clamp_min(1.0).unsqueeze_dim(1);
        Ok(((bags.reduce(vectors.cast(wide), 0, Reduce::Sum)? / counts).cast(dtype), lookup))
    }

    /// `admit` checks the ids against the number of rows.
    fn gather(
        &self,
        mut call: Call,
        admit: impl FnOnce(&Call, usize) -> crate::Result<Tensor<1, Int>>,
    ) -> crate::Result<(Tensor<2>, Lookup)> {
        if self.history.take_lost_gradient() {
            let expected = format_args!("a table that is being trained. {REMEDY}");
            return Err(call.value_error("self", "a table whose last gradient was dropped", expected));
        }
        let weight = self.plain_table(&call)?;
        let (device, table_shape) = (weight.device(), weight.dims());
        let slots = admit(&call, table_shape[0])?;
        let [len] = slots.dims();
        let table = call.values("weight", weight.without_autodiff())?;
        call.check_output_fits(&[len, table_shape[1]])?;
        let rows = Dispatch::index_select(table, Grouping::unsorted(slots.clone().into_dispatch()), 0);
        let leaf = with_autodiff_of(&device, Tensor::from_dispatch(rows.float()));
        let leaf = if device.is_autodiff() { leaf.require_grad() } else { leaf };
        let fate = Fate::new(self.history.clone());
        let in_backward = fate.clone();
        let hook = Box::new(move || in_backward.was_computed.store(true, Ordering::Relaxed));
        let mut vectors = Tensor::from_dispatch(Dispatch::on_backward(leaf.clone().into_dispatch(), hook));
        if let Some(padding) = self.padding.filter(|_| len * table_shape[1] > 0) {
            let is_padding = slots.clone().equal_scalar(padding as i64);
            vectors = vectors.mask_fill(is_padding.unsqueeze_dim::<2>(1).expand(leaf.shape()), 0.0);
        }
        let rows = TableIds { table: self.weight.id, table_shape, slots };
        Ok((call.site.leave(vectors), Lookup { rows, leaf, site: call.site, fate }))
    }

    /// Appends `vectors` as new rows, and returns their ids. Call
    /// [`SparseOptimizer::grow`](super::SparseOptimizer::grow) afterwards.
    ///
    /// These two calls copy the table and its moments, so add many rows at once. To load a table that has grown, create
    /// it with its new number of rows.
    ///
    /// # Errors
    ///
    /// Vectors of another width, dtype or device, or a size that exceeds the device's limits.
    pub fn grow(&mut self, vectors: Tensor<2>) -> crate::Result<Range<usize>> {
        let mut call = Call::new("SparseEmbedding::grow", &self.weight.lazy_device())?;
        let (vectors, table) = (vectors.without_autodiff(), self.plain_table(&call)?.without_autodiff());
        let ([rows, width], [added, _]) = (table.dims(), vectors.dims());
        call.check_shape("vectors", &vectors.dims(), &[added, width], "with the table's width")?;
        call.check_values("weight", &table)?;
        call.check_values("vectors", &vectors)?;
        call.check_positions(&"the set of ids", &[rows.saturating_add(added)])?;
        call.check_output_fits(&[rows + added, width])?;
        self.replace(|table| appended(table, vectors));
        Ok(rows..rows + added)
    }

    fn plain_table(&self, call: &Call) -> crate::Result<Tensor<2>> {
        let expected = "a plain table; leave it out of LoRA's targets";
        call.require(self.weight.adapter().is_none(), "weight", "adapted by LoRA", expected)?;
        Ok(self.weight.val())
    }

    /// [`Self::replace`] by an optimizer.
    pub(super) fn update(&mut self, step: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        self.history.note_step(self.weight.dims(), Arc::strong_count(&self.clones) > 1);
        self.replace(step);
    }

    /// Replaces the table by what `step` makes of it, and holds no other handle to it meanwhile.
    fn replace(&mut self, step: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        self.clones = Arc::default();
        let device = self.weight.lazy_device();
        let stand_in = Param::initialized(self.weight.id, Tensor::empty([0, 0], &device));
        let weight = std::mem::replace(&mut self.weight, stand_in);
        self.weight = weight.map(|table| with_autodiff_of(&device, step(table.without_autodiff())));
    }
}

/// Joins rows, of which there may be none.
pub(super) fn appended<const D: usize>(rows: Tensor<D>, more: Tensor<D>) -> Tensor<D> {
    let shape = resized(&rows.dims(), 0, rows.dims()[0] + more.dims()[0]);
    match [&rows, &more].map(|part| part.shape().num_elements()) {
        [_, 0] => reshaped(rows, &shape),
        [0, _] => more,
        _ => Tensor::cat(vec![rows, more], 0),
    }
}

fn with_autodiff_of(device: &Device, tensor: Tensor<2>) -> Tensor<2> {
    match device.gradient_checkpointing_strategy() {
        Some(strategy) => tensor.autodiff().with_gradient_checkpointing_strategy(strategy),
        None => tensor,
    }
}
