//! Runs one case, and judges the results.

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::{DType, Device, TensorData};

use crate::case::{Case, parse_dtype};
use crate::compare::compare;
use crate::operations;
use crate::tensors::Run;
use crate::variants::{self, Mode, Variant, Variants};

/// How a case went that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Every variant gave what the case expects.
    Passed,
    /// The device lacks this dtype.
    Skipped(DType),
}

/// Runs a case in one of its dtypes.
pub fn run_case(case: &Case, dtype: &str, variants: Variants, device: &Device) -> Result<Outcome> {
    let dtype = parse_dtype(dtype)?;
    let fixed = case.inputs.values().map(|array| array.fixed_dtype()).collect::<Result<Vec<_>>>()?;
    if let Some(lacking) = fixed.into_iter().flatten().chain([dtype]).find(|&dtype| !device.supports_dtype(dtype)) {
        return Ok(Outcome::Skipped(lacking));
    }
    let variants = match variants {
        Variants::All => variants::deal(0, 1),
        Variants::Half => variants::deal(0, 2),
        Variants::Dealt => {
            let mut dtypes = case.dtypes.iter().map(|name| parse_dtype(name)).collect::<Result<Vec<_>>>()?;
            dtypes.retain(|&dtype| device.supports_dtype(dtype));
            let position = dtypes.iter().position(|&other| other == dtype).context("the case has no such dtype")?;
            variants::deal(position, dtypes.len())
        }
    };
    for variant in variants {
        run_variant(case, dtype, device, variant)
            .with_context(|| format!("{} in {dtype:?}, {variant:?}", case.name))?;
    }
    Ok(Outcome::Passed)
}

fn run_variant(case: &Case, dtype: DType, device: &Device, variant: Variant) -> Result<()> {
    let mut run = Run {
        case,
        device: match variant.mode {
            Mode::Inference => device.clone(),
            Mode::Autodiff => device.clone().autodiff(),
            Mode::Checkpointed => device.clone().autodiff().gradient_checkpointing(),
        },
        dtype,
        index_dtype: if device.supports_dtype(variant.index_dtype) { variant.index_dtype } else { DType::I32 },
        layout: variant.layout,
        prepared: variant.prepared,
        outputs: Default::default(),
        leaves: Default::default(),
        gradients: None,
    };
    let result = operations::call(&mut run);
    match &case.error {
        Some(mentions) => check_refusal(result, mentions),
        None => result.and_then(|()| check_results(&run)),
    }
}

fn check_refusal(result: Result<()>, mentions: &[String]) -> Result<()> {
    let Err(error) = result else { bail!("no error, where one was expected") };
    let message = error.downcast::<burn_scatter::Error>()?.to_string();
    for mention in mentions {
        ensure!(message.to_lowercase().contains(&mention.to_lowercase()), "the error lacks `{mention}`: {message}");
    }
    Ok(())
}

fn check_results(run: &Run) -> Result<()> {
    ensure!(!run.case.outputs.is_empty(), "the case expects neither outputs nor an error");
    for (name, expected) in &run.case.outputs {
        let actual = run.outputs.get(name.as_str()).with_context(|| format!("no output `{name}`"))?;
        let default = if expected.is_index() { run.device.settings().int_dtype.into() } else { run.dtype };
        compare(std::slice::from_ref(actual), expected, expected.fixed_dtype()?.unwrap_or(default))
            .with_context(|| format!("`{name}`"))?;
    }
    let Some(gradients) = &run.gradients else { return Ok(()) };
    for (name, expected) in &run.case.grads {
        let leaves = run.leaves.get(name.as_str()).with_context(|| format!("no float input `{name}`"))?;
        let dtype = run.case.input(name)?.fixed_dtype()?.unwrap_or(run.dtype);
        let zeros = || Ok(TensorData::full_dtype(expected.shape.clone(), 0, dtype));
        let parts = leaves.iter().map(|read| read(gradients).unwrap_or_else(zeros)).collect::<Result<Vec<_>>>()?;
        compare(&parts, expected, dtype).with_context(|| format!("the gradient of `{name}`"))?;
    }
    Ok(())
}
