//! Activations in place of Burn's, which are slow on the CPU, and whose `elu` has a NaN gradient for large inputs.

use burn::tensor::Tensor;
use burn_scatter::internal::dense::{Activation, activate};

/// `x` where it is positive, and `exp(x) - 1` elsewhere.
///
/// From Clevert, Unterthiner and Hochreiter, "Fast and Accurate Deep Network Learning by
/// Exponential Linear Units", ICLR 2016, with α = 1. Neither it nor its gradient is NaN unless `x` is.
pub fn elu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    activate(x, Activation::Elu)
}

/// `x` where it is positive, and `negative_slope · x` elsewhere.
///
/// Neither it nor its gradient is NaN unless `x` is.
pub fn leaky_relu<const D: usize>(x: Tensor<D>, negative_slope: f64) -> Tensor<D> {
    activate(x, if negative_slope == 0.0 { Activation::Relu } else { Activation::Leaky(negative_slope) })
}
