//! Activations in place of Burn's, which are slow on the CPU, and whose `elu` has a NaN gradient for large inputs.

use burn::tensor::Tensor;
use burn_scatter::dense::{Epilogue, activate};

use crate::arguments::or_panic;

/// `x` where it is positive, and `exp(x) - 1` elsewhere.
///
/// From Clevert, Unterthiner and Hochreiter, "Fast and Accurate Deep Network Learning by
/// Exponential Linear Units", ICLR 2016, with α = 1. Neither it nor its gradient is NaN unless `x` is.
pub fn elu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    or_panic(activate(x, Epilogue::ELU))
}

/// `x` where it is positive, and `negative_slope · x` elsewhere.
///
/// Neither it nor its gradient is NaN unless `x` is.
pub fn leaky_relu<const D: usize>(x: Tensor<D>, negative_slope: f64) -> Tensor<D> {
    or_panic(activate(x, Epilogue::leaky_relu(negative_slope)))
}
