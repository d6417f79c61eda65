//! Compares a result with what a case expects.

use anyhow::{Result, ensure};
use burn::tensor::{DType, TensorData};

use crate::case::Array;

/// The result is the sum of `parts`, of which there are several for the gradient of an input that is used twice.
pub fn compare(parts: &[TensorData], expected: &Array, dtype: DType) -> Result<()> {
    for part in parts {
        ensure!(part.dtype() == dtype, "dtype {:?}, expected {dtype:?}", part.dtype());
        ensure!(part.shape()[..] == expected.shape, "shape {:?}, expected {:?}", part.shape(), expected.shape);
        ensure!(part.num_elements() == expected.data.len(), "the case's data does not fill its shape");
    }
    if expected.data.is_empty() {
        return Ok(());
    }
    let Some(format) = dtype.finfo() else {
        for (at, (actual, expected)) in parts[0].iter::<i64>().zip(&expected.data).enumerate() {
            ensure!(actual == expected.int(), "element {at} is {actual}, expected {}", expected.int());
        }
        return Ok(());
    };
    let mut sums = vec![(0.0, 0.0); expected.data.len()];
    for part in parts {
        for ((sum, size), value) in sums.iter_mut().zip(part.iter::<f64>()) {
            (*sum, *size) = (*sum + value, *size + value.abs().max(format.min_positive));
        }
    }
    let expected = || expected.data.iter().map(|value| value.float());
    let scale = 1.0 + expected().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most));
    // Sums cancel, so the error of the arithmetic follows the largest element. It is done in at least f32, and a half
    // type is then rounded once, which follows each element's own size.
    let arithmetic = scale * if dtype == DType::F64 { 1e-12 } else { 1e-5 };
    let rounding = if dtype.size() == 2 { format.epsilon } else { 0.0 };
    for (at, ((actual, size), expected)) in sums.into_iter().zip(expected()).enumerate() {
        let is_near = (actual - expected).abs() <= arithmetic + rounding * size.min(scale);
        let agrees = is_near || actual == expected || (actual.is_nan() && expected.is_nan());
        ensure!(agrees, "element {at} is {actual}, expected {expected}");
    }
    Ok(())
}
