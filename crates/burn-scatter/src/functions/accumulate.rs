//! Optimizer accumulators. Each takes its state by `&mut`, so an error leaves it with the caller.

use burn::backend::Dispatch;
use burn::tensor::kind::Numeric;
use burn::tensor::{AsIndex, Int, Tensor};

use super::call::{Call, reshaped, resized};
use super::factor::Factor;
use crate::Result;
use crate::arguments::wide_dtype;
use crate::ops::{AccumulateOps, Formula, Values};

/// How [`accumulate`] blends the update `x` into the state `t`, with the [`Factor`] `f`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Accumulation {
    /// `t + x`. Only this formula accepts integers, which wrap on overflow.
    Add,
    /// `t + f·x`
    DampenedAdd(Factor),
    /// `t + f·x²`
    DampenedAddSquare(Factor),
    /// `f·t + x`
    DecayAdd(Factor),
    /// `f·t + x²`
    DecayAddSquare(Factor),
    /// `f·t + (1 − f)·x`
    MovingAverage(Factor),
    /// `f·t + (1 − f)·x²`
    MovingAverageSquare(Factor),
    /// `max(f·t, |x|)`, or NaN if either is. If they tie, they share the gradient.
    Infinity(Factor),
    /// `(f·t + x) / (f + 1)`: the running mean, where `f` is the number of earlier samples.
    Mean(Factor),
}

/// Blends `update` into `state`, in one pass over memory, and in place unless the state is shared.
///
/// Both tensors must have the same shape and dtype. As an exception, an f16 or bf16 update may go into an f32 state,
/// and is converted to f32 before any arithmetic. The state, the update and a float factor all have gradients.
///
/// # Errors
///
/// - Shapes, dtypes or devices that do not match.
/// - Integer state with any kind except [`Accumulation::Add`].
/// - A factor that is not finite, or a tensor factor that is not a single element.
/// - A negative constant in [`Accumulation::Mean`].
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let mut squares = Tensor::<1>::from_data([4.0, 8.0], &device);
/// let gradient = Tensor::<1>::from_data([2.0, -4.0], &device);
/// accumulate(&mut squares, gradient, Accumulation::MovingAverageSquare(0.75.into()))?;
/// assert_eq!(squares.try_into_vec_as::<f32>()?, [4.0, 10.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn accumulate<const D: usize, K: Numeric>(
    state: &mut Tensor<D, K>,
    update: Tensor<D, K>,
    kind: Accumulation,
) -> Result<()> {
    let mut call = Call::new("accumulate", &state.device())?;
    call.check_shape("update", &update.dims(), &state.dims(), "the shape of `state`")?;
    call.check_update(state, &update)?;
    let (formula, factor) = match kind {
        Accumulation::Add => (Formula::Add, 1.into()),
        Accumulation::DampenedAdd(factor) => (Formula::DampenedAdd, factor),
        Accumulation::DampenedAddSquare(factor) => (Formula::DampenedAddSquare, factor),
        Accumulation::DecayAdd(factor) => (Formula::DecayAdd, factor),
        Accumulation::DecayAddSquare(factor) => (Formula::DecayAddSquare, factor),
        Accumulation::MovingAverage(factor) => (Formula::MovingAverage, factor),
        Accumulation::MovingAverageSquare(factor) => (Formula::MovingAverageSquare, factor),
        Accumulation::Infinity(factor) => (Formula::Infinity, factor),
        Accumulation::Mean(step) => (Formula::Mean, step),
    };
    if let Some(step) = factor.constant().filter(|&step| formula == Formula::Mean && step < 0.0) {
        return Err(call.value_error("step", step, "a number of samples of at least 0"));
    }
    if formula != Formula::Add {
        call.check_scalable(state)?;
    }
    let update = call.enter(update);
    apply(call, state, Some(update), factor, formula)
}

/// Multiplies `state` by a factor, in place unless the state is shared. The constant 0 writes zeros, even over NaN.
///
/// # Errors
///
/// Integer state, or a factor that is not a single element, is not finite, or is on another device.
pub fn accumulator_scale<const D: usize, K: Numeric>(
    state: &mut Tensor<D, K>,
    factor: impl Into<Factor>,
) -> Result<()> {
    let (mut call, factor) = (Call::new("accumulator_scale", &state.device())?, factor.into());
    call.check_values("state", state)?;
    call.check_scalable(state)?;
    let formula = if factor.constant() == Some(0.0) { Formula::Zero } else { Formula::Scale };
    apply(call, state, None, factor, formula)
}

/// Fills `state` with zeros, even over NaN. It writes in place unless the state is shared.
///
/// # Errors
///
/// An integer type other than i32 and i64.
pub fn accumulator_zero<const D: usize, K: Numeric>(state: &mut Tensor<D, K>) -> Result<()> {
    let mut call = Call::new("accumulator_zero", &state.device())?;
    call.check_values("state", state)?;
    apply(call, state, None, 0.into(), Formula::Zero)
}

/// Adds `factor · update` to `state` at `index` along `dim`. Repeated indices accumulate.
///
/// The index may have any rank. `update` has the shape of `state`, with `dim` replaced by the index's shape. The dtypes
/// are as for [`accumulate`]. Unless the state is shared, the time depends on the size of the index, not of the state.
///
/// # Errors
///
/// - An index outside `0..n`, where `n` is the length of `state` along `dim`.
/// - Shapes, dtypes or devices that do not match.
/// - A factor that is not finite, or a tensor factor that is not a single element.
/// - Integer state with any factor except the constant 1.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let mut table = Tensor::<2>::zeros([3, 2], &device);
/// let ids = Tensor::<2, Int>::from_data([[2, 2]], &device);
/// sparse_accumulate(&mut table, 0, ids, Tensor::<3>::ones([1, 2, 2], &device), -0.5)?;
/// assert_eq!(table.try_into_vec_as::<f32>()?, [0.0, 0.0, 0.0, 0.0, -1.0, -1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sparse_accumulate<const D: usize, const I: usize, const U: usize, K: Numeric>(
    state: &mut Tensor<D, K>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    update: Tensor<U, K>,
    factor: impl Into<Factor>,
) -> Result<()> {
    let (mut call, factor) = (Call::new("sparse_accumulate", &state.device())?, factor.into());
    let (dim, shape) = (call.dim(dim, D)?, state.dims());
    let expected = [&shape[..dim], &index.dims(), &shape[dim + 1..]].concat();
    let rank = expected.len();
    call.require_rank(U == rank, "update", U, format_args!("{rank}, for the shape {expected:?}"))?;
    call.check_shape(
        "update",
        &update.dims(),
        &expected,
        "the shape of `state` with `dim` replaced by the index's shape",
    )?;
    call.check_update(state, &update)?;
    call.check_fits(&"`update`", &expected, wide_dtype(update.dtype()).size())?;
    if factor.constant() != Some(1.0) {
        call.check_scalable(state)?;
    }
    let (factor, constant) = factor.admit(&mut call, "factor", &expected)?;
    let slots = call.flat_list("index", index, shape[dim])?;
    let update = call.enter::<D, K>(reshaped(update, &resized(&shape, dim, slots.dims()[0])));
    let slots = slots.into_dispatch();
    state.inplace(|state| {
        call.output(Dispatch::sparse_accumulate(call.enter(state), update, factor, constant, slots, dim))
    });
    Ok(())
}

fn apply<const D: usize, K: Numeric>(
    mut call: Call,
    state: &mut Tensor<D, K>,
    update: Option<Values<Dispatch>>,
    factor: Factor,
    formula: Formula,
) -> Result<()> {
    let argument = if formula == Formula::Mean { "step" } else { "factor" };
    let (factor, constant) = factor.admit(&mut call, argument, &state.dims())?;
    state.inplace(|state| call.output(Dispatch::accumulate(call.enter(state), update, factor, constant, formula)));
    Ok(())
}

impl Call {
    /// Checks a state, and an update that has its dtype or one that widens to it.
    fn check_update<const D: usize, const U: usize, K: Numeric>(
        &mut self,
        state: &Tensor<D, K>,
        update: &Tensor<U, K>,
    ) -> Result<()> {
        self.check_values("state", state)?;
        match wide_dtype(update.dtype()) == state.dtype() {
            true => self.check_place("update", update),
            false => self.check_values("update", update),
        }
    }

    fn check_scalable<const D: usize, K: Numeric>(&self, state: &Tensor<D, K>) -> Result<()> {
        match state.dtype() {
            dtype if dtype.is_float() => Ok(()),
            dtype => Err(self.dtype_error("state", dtype, "a float type, since integer state cannot be scaled")),
        }
    }
}
