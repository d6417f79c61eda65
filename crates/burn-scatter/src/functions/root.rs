//! Roots whose gradients are right on every backend.

use burn::tensor::{DType, Tensor};

/// `1 / √x`, for values that are positive and finite.
///
/// Burn's powers, and so the gradient of its root, are wrong for f64 on wgpu. One step of Newton's
/// method from a constant has the same value, and a gradient that is made of products.
pub fn inverse_sqrt<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    if x.dtype() != DType::F64 {
        return x.powf_scalar(-0.5);
    }
    let guess = x.clone().without_autodiff().sqrt().recip();
    (x * guess.clone() * guess.clone() * -0.5 + 1.5) * guess
}
