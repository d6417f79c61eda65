//! Runs one case in every variant, and judges the results.

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::{DType, Device, TensorData};

use crate::case::{Case, parse_dtype};
use crate::compare::compare;
use crate::operations;
use crate::tensors::{Layout, Run, is_remote};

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

/// Both forms meet every layout, every index type and every mode. The first four have gradients.
const VARIANTS: [Variant; 6] = {
    const fn variant(layout: Layout, index_dtype: DType, prepared: bool, mode: Mode) -> Variant {
        Variant { layout, index_dtype, prepared, mode }
    }
    [
        variant(Layout::Contiguous, DType::I32, false, Mode::Autodiff),
        variant(Layout::Strided, DType::I64, false, Mode::Checkpointed),
        variant(Layout::Strided, DType::U32, true, Mode::Autodiff),
        variant(Layout::Offset, DType::I32, true, Mode::Checkpointed),
        variant(Layout::Offset, DType::U32, false, Mode::Inference),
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
    let dtype = supported(case, dtype, device)?;
    run_all(case, device, dtype.into_iter().flat_map(|dtype| VARIANTS.map(|variant| (dtype, variant))))
}

/// Runs a case in each of its dtypes and each variant. It is skipped only if all dtypes are.
///
/// Behind a server, the variants are dealt out among the dtypes, so that each dtype has one with gradients. Its kernels
/// see no difference between variants, and its messages none between dtypes.
pub fn check(case: &Case, device: &Device) -> Result<Outcome> {
    let dtypes = case.dtypes.iter().filter_map(|dtype| supported(case, dtype, device).transpose());
    let dtypes = dtypes.collect::<Result<Vec<_>>>()?;
    if !is_remote(device) {
        return run_all(case, device, dtypes.into_iter().flat_map(|dtype| VARIANTS.map(|variant| (dtype, variant))));
    }
    let variants = VARIANTS[..4].iter().cycle().take(dtypes.len().max(4)).chain(&VARIANTS[4..]);
    run_all(case, device, dtypes.iter().copied().cycle().zip(variants.copied()))
}

/// The dtype, if the device has it and those that the case fixes.
fn supported(case: &Case, dtype: &str, device: &Device) -> Result<Option<DType>> {
    let dtype = parse_dtype(dtype)?;
    let fixed = case.inputs.values().map(|array| array.fixed_dtype()).collect::<Result<Vec<_>>>()?;
    Ok(fixed.into_iter().flatten().chain([dtype]).all(|dtype| device.supports_dtype(dtype)).then_some(dtype))
}

fn run_all(case: &Case, device: &Device, runs: impl Iterator<Item = (DType, Variant)>) -> Result<Outcome> {
    let mut outcome = Outcome::Skipped;
    for (dtype, variant) in runs {
        run_variant(case, dtype, device, variant)
            .with_context(|| format!("{} in {dtype:?}, {variant:?}", case.name))?;
        outcome = Outcome::Passed;
    }
    Ok(outcome)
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
