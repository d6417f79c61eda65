//! Batch and layer normalisation.

use burn::backend::DispatchTensor;
use burn::module::RunningState;
use burn::nn::BatchNorm;
use burn::tensor::{DType, Shape, Tensor};

use super::Epilogue;
use super::step::Step;
use crate::Result;
use crate::arguments::wide_dtype;
use crate::primitives::{ColumnMoments, Norm, Normalize, Statistics, Tables};

/// `epilogue(norm.forward(x))` for an `x` of `[rows, features]`, which keeps only `x` for the backward pass.
///
/// If `x` has autodiff and `norm` is not frozen, this uses the batch's statistics and updates the running statistics,
/// as Burn does. Otherwise it uses the running statistics. It also uses them for a single row, which has no variance.
///
/// Half types are normalised in f32. Running statistics in f16 become f32 at their first update.
///
/// # Errors
///
/// A `norm` of another width, dtype or device, or a probability of dropout outside `0..=1`.
pub fn batch_norm(x: Tensor<2>, norm: &BatchNorm, epilogue: Epilogue) -> Result<Tensor<2>> {
    let parts = BatchNormParts {
        tables: [norm.gamma.val(), norm.beta.val()],
        running: [&norm.running_mean, &norm.running_var],
        is_training: norm.training.is_enabled(),
        momentum: norm.momentum,
        epsilon: norm.epsilon,
    };
    parts.normalize(x, epilogue)
}

/// What Burn's module and ours both hold.
pub struct BatchNormParts<'a> {
    /// Gamma and beta.
    pub tables: [Tensor<1>; 2],
    /// The mean and the variance.
    pub running: [&'a RunningState<Tensor<1>>; 2],
    pub is_training: bool,
    pub momentum: f64,
    pub epsilon: f64,
}

impl BatchNormParts<'_> {
    pub fn normalize(self, x: Tensor<2>, epilogue: Epilogue) -> Result<Tensor<2>> {
        let (Self { tables, running, is_training, momentum, epsilon }, device) = (self, x.device());
        let is_training = is_training && x.dims()[0] > 1 && device.is_autodiff();
        let admitted = Admitted::new("batch_norm", x, tables.map(|table| ("norm", table)), epilogue)?;
        // The variance of f16 values can be too large for an f16.
        let widen = |moment: Tensor<1>| if moment.dtype() == DType::F16 { moment.cast(DType::F32) } else { moment };
        let [mean, variance] = running.map(|state| widen(state.value_sync().to_device(&device)));
        for moment in [&mean, &variance] {
            admitted.check_width("norm", moment)?;
        }
        if !is_training {
            let moments = Tensor::stack::<2>(vec![mean, variance], 0).cast(wide_dtype(admitted.dtype));
            return admitted.run(Statistics::Running, Some(moments.without_autodiff()), epsilon);
        }
        let moments = admitted.step.compute::<ColumnMoments, 2>(ColumnMoments { x: admitted.x.clone() });
        for (row, (state, earlier)) in running.into_iter().zip([mean, variance]).enumerate() {
            let batch = moments.clone().detach().narrow(0, row, 1).reshape(earlier.shape()).cast(earlier.dtype());
            state.update((earlier * (1.0 - momentum) + batch * momentum).detach());
        }
        admitted.run(Statistics::Batch, Some(moments), epsilon)
    }
}

/// `epilogue((x - mean) / √(variance + epsilon) · gamma + beta)`, with the mean and the variance of each row.
///
/// `x` is `[rows, features]`, and is all that the backward pass keeps. Half types are normalised in f32.
///
/// # Errors
///
/// A `gamma` or `beta` of another width, dtype or device, an `epsilon` that is not positive and finite, or a
/// probability of dropout outside `0..=1`.
pub fn layer_norm(
    x: Tensor<2>,
    gamma: Tensor<1>,
    beta: Option<Tensor<1>>,
    epsilon: f64,
    epilogue: Epilogue,
) -> Result<Tensor<2>> {
    let beta = beta.unwrap_or_else(|| gamma.zeros_like());
    let admitted = Admitted::new("layer_norm", x, [("gamma", gamma), ("beta", beta)], epilogue)?;
    admitted.step.call.require(epsilon > 0.0 && epsilon.is_finite(), "epsilon", epsilon, "a finite number above 0")?;
    admitted.run(Statistics::Layer, None, epsilon)
}

/// Runs a step on the rows that the last dim of `x` makes.
pub fn on_last_dim<const D: usize>(
    x: Tensor<D>,
    step: impl FnOnce(Tensor<2>) -> Result<Tensor<2>>,
) -> Result<Tensor<D>> {
    // A reshape would be a node of its own, between a ReLU and the step that skips its zeros.
    if D == 2 {
        return step(Tensor::from_dispatch(x.into_dispatch())).map(|rows| Tensor::from_dispatch(rows.into_dispatch()));
    }
    let shape = x.dims();
    let rows = [shape[..D - 1].iter().product(), shape[D - 1]];
    // Burn's reshape takes a 0 for a dim to keep, so the step only checks its arguments.
    if rows.contains(&0) {
        return step(Tensor::zeros(rows, (&x.device(), x.dtype()))).map(|_| x);
    }
    Ok(step(x.reshape(Shape::new(rows)))?.reshape(Shape::new(shape)))
}

/// The inputs of a normalisation, in f32 or f64.
struct Admitted {
    step: Step,
    shape: [usize; 2],
    dtype: DType,
    x: DispatchTensor,
    tables: Vec<DispatchTensor>,
}

impl Admitted {
    fn new(
        operation: &'static str,
        x: Tensor<2>,
        tables: [(&'static str, Tensor<1>); 2],
        epilogue: Epilogue,
    ) -> Result<Self> {
        let (mut step, shape, dtype) = (Step::new(operation, &x, epilogue)?, x.dims(), x.dtype());
        let x = step.call.wide("x", x)?;
        let mut admitted = Self { step, shape, dtype, x, tables: Vec::new() };
        for (argument, table) in tables {
            admitted.check_width(argument, &table)?;
            admitted.step.note_weight(&table);
            admitted.tables.push(admitted.step.call.wide(argument, table)?);
        }
        Ok(admitted)
    }

    fn check_width(&self, argument: &'static str, table: &Tensor<1>) -> Result<()> {
        self.step.call.check_shape(argument, &table.dims(), &self.shape[1..], "with one value for each column of `x`")
    }

    fn run(self, statistics: Statistics, moments: Option<Tensor<2>>, epsilon: f64) -> Result<Tensor<2>> {
        let Self { step, shape, dtype, x, tables } = self;
        if shape.contains(&0) {
            return Ok(Tensor::<2>::from_dispatch(x).cast(dtype));
        }
        let ([gamma, beta], moments) = ([0, 1].map(|at| tables[at].clone()), moments.map(Tensor::into_dispatch));
        let out = step.run::<Normalize, 2>(|epilogue, key| Normalize {
            norm: Norm { statistics, epsilon, epilogue },
            x,
            tables: Tables { gamma, beta, moments, key },
        })?;
        Ok(out.cast(dtype))
    }
}
