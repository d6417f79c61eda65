//! Calls the accumulators and the optimizers.

use anyhow::{Result, bail};
use burn::module::{Module, Param, ParamId};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Float, Int, Tensor};
use burn_scatter::optim::*;
use burn_scatter::prelude::*;

use crate::arguments::with_rank;
use crate::tensors::{Kind, Run};

pub fn call(run: &mut Run) -> Result<()> {
    match (run.case.op.as_str(), run.dtype.is_float()) {
        ("optimize", _) => optimize(run),
        ("sparse_accumulate", true) => sparse_of::<Float>(run),
        ("sparse_accumulate", false) => sparse_of::<Int>(run),
        (_, true) => with_rank!(D = run.rank("state")? => dense::<D, Float>(run)),
        (_, false) => with_rank!(D = run.rank("state")? => dense::<D, Int>(run)),
    }
}

/// An input of that name, or else an argument, or else `default`.
fn factor(run: &mut Run, name: &'static str, default: f64) -> Result<Factor> {
    let Ok(array) = run.case.input(name) else {
        return Ok(run.case.arg::<Option<f64>>(name)?.unwrap_or(default).into());
    };
    match array.is_index() || array.fixed_dtype()?.is_some_and(|dtype| !dtype.is_float()) {
        true => with_rank!(D = array.shape.len() => Ok(run.index::<D>(name)?.into()), 1 2),
        false => with_rank!(D = array.shape.len() => Ok(run.values::<D, Float>(name)?.into()), 1 2),
    }
}

fn accumulation(run: &mut Run) -> Result<Accumulation> {
    let kind = match run.case.arg::<String>("kind")?.as_str() {
        "add" => return Ok(Accumulation::Add),
        "mean" => return Ok(Accumulation::Mean(factor(run, "step", 0.0)?)),
        "dampened_add" => Accumulation::DampenedAdd,
        "dampened_add_square" => Accumulation::DampenedAddSquare,
        "decay_add" => Accumulation::DecayAdd,
        "decay_add_square" => Accumulation::DecayAddSquare,
        "moving_average" => Accumulation::MovingAverage,
        "moving_average_square" => Accumulation::MovingAverageSquare,
        "infinity" => Accumulation::Infinity,
        other => bail!("unknown kind `{other}`"),
    };
    Ok(kind(factor(run, "factor", 1.0)?))
}

fn dense<const D: usize, K: Kind>(run: &mut Run) -> Result<()> {
    let mut state: Tensor<D, K> = run.values("state")?;
    match run.case.op.as_str() {
        "accumulator_zero" => accumulator_zero(&mut state)?,
        "accumulator_scale" => accumulator_scale(&mut state, factor(run, "factor", 1.0)?)?,
        _ => accumulate(&mut state, run.values("update")?, accumulation(run)?)?,
    }
    run.out(state)
}

fn sparse_of<K: Kind>(run: &mut Run) -> Result<()> {
    with_rank!(D = run.rank("state")? => {
        with_rank!(I = run.rank("index")? => sparse::<D, I, { D + I - 1 }, K>(run), 1 2 3)
    }, 1 2 3 4)
}

fn sparse<const D: usize, const I: usize, const U: usize, K: Kind>(run: &mut Run) -> Result<()> {
    let (mut state, update): (Tensor<D, K>, Tensor<U, K>) = (run.values("state")?, run.values("update")?);
    let (dim, index) = (run.case.arg::<isize>("dim")?, run.index::<I>("index")?);
    sparse_accumulate(&mut state, dim, index, update, factor(run, "factor", 1.0)?)?;
    run.out(state)
}

/// One step for each leading entry of the gradients.
fn optimize(run: &mut Run) -> Result<()> {
    let (weights, gradients): (Tensor<2>, Tensor<3>) = (run.values("weights")?, run.values("gradients")?);
    let gradients = gradients.without_autodiff().iter_dim(0).map(|gradient| gradient.squeeze_dim::<2>(0));
    let (lr, decay) = (run.case.arg("lr")?, run.case.arg::<Option<f64>>("weight_decay")?.unwrap_or_default());
    let weights = match run.case.arg::<String>("kind")?.as_str() {
        "adam" => step_dense(AdamConfig::new().with_weight_decay(decay).init()?, lr, weights, gradients),
        "adamw" => step_dense(AdamWConfig::new().with_weight_decay(decay).init()?, lr, weights, gradients),
        "sparse_adam" => step_sparse(run, SparseAdamConfig::new().init()?, lr, weights, gradients)?,
        "sparse_adagrad" => step_sparse(run, SparseAdagradConfig::new().init()?, lr, weights, gradients)?,
        other => bail!("unknown optimizer `{other}`"),
    };
    run.out(weights)
}

fn step_dense(
    mut optimizer: ModuleOptimizer,
    lr: f64,
    weights: Tensor<2>,
    gradients: impl Iterator<Item = Tensor<2>>,
) -> Tensor<2> {
    let mut weights = Param::from_tensor(weights.autodiff().detach());
    for gradient in gradients {
        let mut step = GradientsParams::new();
        step.register(weights.id, gradient);
        weights = optimizer.step(lr, weights, step);
    }
    weights.valid().val()
}

fn step_sparse(
    run: &Run,
    mut optimizer: SparseOptimizer,
    lr: f64,
    weights: Tensor<2>,
    gradients: impl Iterator<Item = Tensor<2>>,
) -> Result<Tensor<2>> {
    let [rows, width] = weights.dims();
    let mut table = SparseEmbeddingConfig::new(rows, width).init(&run.device)?;
    table.weight = Param::initialized(ParamId::new(), weights.autodiff());
    for (ids, gradient) in run.index::<2>("rows")?.iter_dim(0).zip(gradients) {
        let (vectors, lookup) = table.lookup::<1, 2>(ids.squeeze_dim(0))?;
        optimizer.step(lr, &mut table, [lookup.gradient(&(vectors * gradient).sum().backward())?])?;
    }
    Ok(table.weight.val())
}
