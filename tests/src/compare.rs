//! Compares a result with what a case expects.

use anyhow::{Result, ensure};
use burn::tensor::{DType, TensorData};

use crate::case::Array;

/// How far the elements of a tensor may be from their exact values.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// Sums cancel, so their error follows the largest element.
    arithmetic: f64,
    /// The rounding to a half type, which follows each element's own size.
    rounding: f64,
    /// Below this size, a half type has a fixed spacing.
    smallest: f64,
}

impl Tolerance {
    /// For a result that is computed in at least f32, and then rounded to `dtype` once.
    pub fn new(dtype: DType, expected: impl IntoIterator<Item = f64>) -> Self {
        let finite = expected.into_iter().filter(|value| value.is_finite());
        let largest = finite.fold(0.0, |largest, value| value.abs().max(largest));
        let (rounding, smallest) = match dtype.finfo() {
            Some(half) if dtype.size() == 2 => (half.epsilon, half.min_positive),
            _ => (0.0, 0.0),
        };
        Self { arithmetic: if dtype == DType::F64 { 1e-12 } else { 1e-5 } * (1.0 + largest), rounding, smallest }
    }

    /// Whether an element is close enough. One that is not finite must match exactly.
    pub fn allows(&self, actual: f64, expected: f64) -> bool {
        match expected.is_finite() {
            true => (actual - expected).abs() <= self.arithmetic + self.rounding * expected.abs().max(self.smallest),
            false => actual == expected || (actual.is_nan() && expected.is_nan()),
        }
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
    let tolerance = Tolerance::new(dtype, expected());
    for (at, (actual, expected)) in actual.iter::<f64>().zip(expected()).enumerate() {
        ensure!(tolerance.allows(actual, expected), "element {at} is {actual}, expected {expected}");
    }
    Ok(())
}
