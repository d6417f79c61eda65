//! Runs one case in every variant, and judges the results.

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::{DType, Device, TensorData};

use crate::case::{Case, parse_dtype};
use crate::compare::compare;
use crate::operations;
use crate::tensors::{Layout, Run};

#[derive(Clone, Copy, Debug)]
enum Mode {
    Inference,
    Autodiff,
    Checkpointed,
}

#[derive(Clone, Copy, Debug)]
struct Variant {
    layout: Layout,
    index_dtype: DType,
    prepared: bool,
    mode: Mode,
}

/// Both forms meet every layout, every index type and every mode.
const VARIANTS: [Variant; 6] = {
    const fn variant(layout: Layout, index_dtype: DType, prepared: bool, mode: Mode) -> Variant {
        Variant { layout, index_dtype, prepared, mode }
    }
    [
        variant(Layout::Contiguous, DType::I32, false, Mode::Autodiff),
        variant(Layout::Strided, DType::I64, false, Mode::Checkpointed),
        variant(Layout::Offset, DType::U32, false, Mode::Inference),
        variant(Layout::Strided, DType::U32, true, Mode::Autodiff),
        variant(Layout::Offset, DType::I32, true, Mode::Checkpointed),
        variant(Layout::Contiguous, DType::I64, true, Mode::Inference),
    ]
};

/// How a case went that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Every variant gave what the case expects.
    Passed,
    /// The device lacks a dtype.
    Skipped,
}

/// Runs a case in one of its dtypes.
pub fn run_case(case: &Case, dtype: &str, device: &Device) -> Result<Outcome> {
    let dtype = parse_dtype(dtype)?;
    let fixed = case.inputs.values().map(|array| array.fixed_dtype()).collect::<Result<Vec<_>>>()?;
    if !fixed.into_iter().flatten().chain([dtype]).all(|dtype| device.supports_dtype(dtype)) {
        return Ok(Outcome::Skipped);
    }
    for variant in VARIANTS {
        run_variant(case, dtype, device, variant)
            .with_context(|| format!("{} in {dtype:?}, {variant:?}", case.name))?;
    }
    Ok(Outcome::Passed)
}

/// Runs a case in each of its dtypes. It is skipped only if all of them are.
pub fn check(case: &Case, device: &Device) -> Result<Outcome> {
    let outcomes = case.dtypes.iter().map(|dtype| run_case(case, dtype, device)).collect::<Result<Vec<_>>>()?;
    Ok(if outcomes.contains(&Outcome::Passed) { Outcome::Passed } else { Outcome::Skipped })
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
        compare(actual, expected, expected.fixed_dtype()?.unwrap_or(default)).with_context(|| format!("`{name}`"))?;
    }
    let Some(gradients) = &run.gradients else { return Ok(()) };
    for (name, expected) in &run.case.grads {
        let read = run.leaves.get(name.as_str()).with_context(|| format!("no float input `{name}`"))?;
        let dtype = run.case.input(name)?.fixed_dtype()?.unwrap_or(run.dtype);
        let actual = read(gradients).unwrap_or_else(|| Ok(TensorData::full_dtype(expected.shape.clone(), 0, dtype)))?;
        compare(&actual, expected, dtype).with_context(|| format!("the gradient of `{name}`"))?;
    }
    Ok(())
}
