//! Activations in place of Burn's, which are slow on the CPU, and whose `elu` has a NaN gradient for large inputs.

use burn::tensor::Tensor;
use burn::tensor::activation::{self, relu};
use burn_scatter::internal::dense::{Activation, activate};

/// `x` where it is positive, and `exp(x) - 1` elsewhere.
///
/// From Clevert, Unterthiner and Hochreiter, "Fast and Accurate Deep Network Learning by
/// Exponential Linear Units", ICLR 2016, with α = 1. Neither it nor its gradient is NaN unless `x` is.
pub fn elu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    // The exponential never sees a positive number, so it cannot overflow.
    activate(&x, Activation::Elu).unwrap_or_else(|| x.clone().clamp_max(0.0).exp() - 1.0 + relu(x))
}

/// `x` where it is positive, and `negative_slope · x` elsewhere.
///
/// Neither it nor its gradient is NaN unless `x` is.
pub fn leaky_relu<const D: usize>(x: Tensor<D>, negative_slope: f64) -> Tensor<D> {
    let fused = if negative_slope == 0.0 { Activation::Relu } else { Activation::Leaky(negative_slope as f32) };
    if let Some(activated) = activate(&x, fused) {
        activated
    } else if negative_slope == 0.0 {
        relu(x)
    } else if (0.0..1.0).contains(&negative_slope) {
        relu(x.clone()) * (1.0 - negative_slope) + x * negative_slope
    } else {
        // The sum above would be ∞ - ∞ or 0 × ∞ for an infinite `x`.
        activation::leaky_relu(x, negative_slope)
    }
}
