//! Gradients of a whole module, over several micro-batches.

use std::collections::HashMap;

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::optim::GradientsParams;
use burn::tensor::{DType, Tensor};

use crate::arguments::wide_dtype;
use crate::functions::call::{Call, reshaped};
use crate::{Accumulation, Error, Result, accumulate, accumulator_scale};

const OPERATION: &str = "GradientAccumulator::add";

/// The sum or the running mean of a module's gradients, which then feeds any Burn optimizer.
///
/// Half gradients are accumulated in f32, and rounded once when they are taken. A parameter that
/// has no gradient in a micro-batch counts as 0 there, so the mean over equally large micro-batches
/// is the gradient of the whole batch.
///
/// ```
/// use burn::nn::LinearConfig;
/// use burn::optim::{GradientsParams, SgdConfig};
/// use burn::tensor::{Device, Tensor};
/// use burn_scatter::optim::GradientAccumulator;
///
/// let device = Device::flex().autodiff();
/// let mut model = LinearConfig::new(4, 1).init(&device);
/// let mut accumulator = GradientAccumulator::mean();
/// for micro_batch in Tensor::<2>::ones([32, 4], &device).chunk(4, 0) {
///     let loss = model.forward(micro_batch).square().mean();
///     accumulator.add(&model, GradientsParams::from_grads(loss.backward(), &model))?;
/// }
/// let gradients = accumulator.take(&model)?;
/// model = SgdConfig::new().init().step(0.1, model, gradients);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GradientAccumulator {
    is_mean: bool,
    batches: usize,
    entries: HashMap<ParamId, Entry>,
}

/// One parameter's gradient, of one micro-batch or of all so far.
#[derive(Clone, Debug)]
struct Entry {
    /// Flat. Once accumulated, it is at least f32.
    state: Tensor<1>,
    shape: Vec<usize>,
    /// That of the gradients.
    dtype: DType,
    /// How many micro-batches the state covers.
    batches: usize,
}

impl GradientAccumulator {
    /// An accumulator that sums.
    pub fn sum() -> Self {
        Self { is_mean: false, batches: 0, entries: HashMap::new() }
    }

    /// An accumulator that keeps the mean over the micro-batches.
    pub fn mean() -> Self {
        Self { is_mean: true, ..Self::sum() }
    }

    /// The number of micro-batches since the gradients were last taken.
    pub fn batches(&self) -> usize {
        self.batches
    }

    /// Adds the gradients of one micro-batch.
    ///
    /// # Errors
    ///
    /// A gradient whose shape differs from its parameter's, or whose dtype or device differs from that of earlier
    /// gradients. After an error, nothing has been added.
    ///
    /// # Panics
    ///
    /// Burn's `GradientsParams` panics at a gradient whose rank is not its parameter's.
    pub fn add(&mut self, module: &impl Module, gradients: GradientsParams) -> Result<()> {
        let mut incoming = Incoming { gradients, earlier: &self.entries, found: Vec::new() };
        module.visit(&mut incoming);
        let found: Vec<_> = incoming.found.into_iter().collect::<Result<_>>()?;
        for (id, gradient) in found {
            let zeros =
                || Tensor::zeros(gradient.state.shape(), (&gradient.state.device(), wide_dtype(gradient.dtype)));
            let entry = self.entries.entry(id).or_insert_with(|| Entry { state: zeros(), ..gradient.clone() });
            let kind = if self.is_mean { Accumulation::Mean(self.batches.into()) } else { Accumulation::Add };
            entry.catch_up(self.is_mean, self.batches)?;
            accumulate(&mut entry.state, gradient.state, kind)?;
            entry.batches += 1;
        }
        self.batches += 1;
        Ok(())
    }

    /// Returns the accumulated gradients of `module` in their original dtypes, and resets the accumulator.
    ///
    /// # Errors
    ///
    /// A module that lacks some of the parameters whose gradients were added. After an error, the accumulator keeps its
    /// gradients.
    pub fn take(&mut self, module: &impl Module) -> Result<GradientsParams> {
        self.entries.values_mut().try_for_each(|entry| entry.catch_up(self.is_mean, self.batches))?;
        let mut outgoing = Outgoing { entries: &self.entries, gradients: GradientsParams::new() };
        module.visit(&mut outgoing);
        let gradients = outgoing.gradients;
        if gradients.len() != self.entries.len() {
            let found = format!("a module with {} of the {} parameters added", gradients.len(), self.entries.len());
            let expected = "the module whose gradients were added";
            return Err(Error::value("GradientAccumulator::take", "module", found, expected));
        }
        (self.batches, self.entries) = Default::default();
        Ok(gradients)
    }
}

impl Entry {
    /// Counts the micro-batches that had no gradient for this parameter as zeros.
    fn catch_up(&mut self, is_mean: bool, batches: usize) -> Result<()> {
        if is_mean && (1..batches).contains(&self.batches) {
            accumulator_scale(&mut self.state, self.batches as f64 / batches as f64)?;
        }
        self.batches = batches;
        Ok(())
    }
}

/// Checks every gradient before any is added.
struct Incoming<'a> {
    gradients: GradientsParams,
    earlier: &'a HashMap<ParamId, Entry>,
    found: Vec<Result<(ParamId, Entry)>>,
}

impl Incoming<'_> {
    fn check<const D: usize>(&self, param: &Param<Tensor<D>>, gradient: Tensor<D>) -> Result<(ParamId, Entry)> {
        let (shape, dtype, earlier) = (gradient.dims().to_vec(), gradient.dtype(), self.earlier.get(&param.id));
        let mut call =
            Call::new(OPERATION, &earlier.map_or_else(|| gradient.device(), |earlier| earlier.state.device()))?;
        call.check_shape("gradient", &shape, &param.lazy_shape(), "the shape of its parameter")?;
        call.check_values("gradient", &gradient)?;
        call.check_fits(&"the accumulator", &shape, wide_dtype(dtype).size())?;
        if let Some(earlier) = earlier {
            call.check_shape("gradient", &shape, &earlier.shape, "the shape of the earlier gradients")?;
            if dtype != earlier.dtype {
                return Err(call.dtype_error(
                    "gradient",
                    dtype,
                    format_args!("{}, like the earlier gradients", earlier.dtype.name()),
                ));
            }
        }
        let state = reshaped(gradient.without_autodiff(), &[shape.iter().product()]);
        Ok((param.id, Entry { state, shape, dtype, batches: 0 }))
    }
}

impl ModuleVisitor for Incoming<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if let Some(gradient) = self.gradients.remove(param.id) {
            self.found.push(self.check(param, gradient));
        }
    }
}

struct Outgoing<'a> {
    entries: &'a HashMap<ParamId, Entry>,
    gradients: GradientsParams,
}

impl ModuleVisitor for Outgoing<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if let Some(entry) = self.entries.get(&param.id).filter(|entry| entry.shape[..] == param.lazy_shape()[..]) {
            let gradient = reshaped(entry.state.clone().cast(entry.dtype), &entry.shape);
            self.gradients.register::<D>(param.id, gradient);
        }
    }
}
