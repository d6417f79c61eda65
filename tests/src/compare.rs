//! Compares a result with what a case expects.

use anyhow::{Result, ensure};
use burn::tensor::{DType, TensorData};

use crate::case::Array;

fn tolerance(dtype: DType) -> f64 {
    match dtype {
        DType::F64 => 1e-12,
        DType::F16 => 2e-3,
        DType::BF16 => 1.6e-2,
        _ => 1e-5,
    }
}

pub fn compare(actual: &TensorData, expected: &Array, dtype: DType) -> Result<()> {
    ensure!(actual.dtype() == dtype, "dtype {:?}, expected {dtype:?}", actual.dtype());
    ensure!(actual.shape()[..] == expected.shape, "shape {:?}, expected {:?}", actual.shape(), expected.shape);
    ensure!(actual.num_elements() == expected.data.len(), "the case's data does not fill its shape");
    if expected.data.is_empty() {
        return Ok(());
    }
    if !dtype.is_float() {
        for (at, (actual, expected)) in actual.iter::<i64>().zip(&expected.data).enumerate() {
            ensure!(actual == expected.int(), "element {at} is {actual}, expected {}", expected.int());
        }
        return Ok(());
    }
    let expected = || expected.data.iter().map(|value| value.float());
    let largest = expected().filter(|value| value.is_finite()).fold(0.0, |largest, value| value.abs().max(largest));
    let allowed = tolerance(dtype) * (1.0 + largest);
    for (at, (actual, expected)) in actual.iter::<f64>().zip(expected()).enumerate() {
        let agrees =
            actual == expected || (actual - expected).abs() <= allowed || (actual.is_nan() && expected.is_nan());
        ensure!(agrees, "element {at} is {actual}, expected {expected}");
    }
    Ok(())
}
