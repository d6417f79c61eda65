//! Elementary functions whose values and gradients are correct on every backend. Burn's are wrong for f64 on wgpu.

use std::f64::consts::TAU;

use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::{DType, Tensor};

use super::call::Call;
use crate::Result;
use crate::arguments::Values;
use crate::primitives::{exponential, logarithm};

/// `1 / √x`, for values that are positive and finite.
///
/// On wgpu, Burn's powers and the gradient of its square root are wrong in f64. This function applies one Newton
/// iteration to a detached estimate, which gives the same value and a gradient that needs only products.
pub fn inverse_sqrt<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    if x.dtype() != DType::F64 {
        return x.powf_scalar(-0.5);
    }
    let guess = x.clone().without_autodiff().sqrt().recip();
    (x * guess.clone() * guess.clone() * -0.5 + 1.5) * guess
}

/// `eˣ`, for values whose result is finite.
///
/// # Errors
///
/// A device that fails, or a size that exceeds its limits.
pub fn exp<const D: usize>(x: Tensor<D>) -> Result<Tensor<D>> {
    /// Its exponential is 0 in f64.
    const LOWEST: f64 = -1000.0;
    if x.dtype() != DType::F64 || x.shape().num_elements() == 0 {
        return Ok(x.exp());
    }
    let x = x.clamp_min(LOWEST);
    let power = constant("exp", x.clone(), exponential::<Dispatch>)?;
    // Its own tangent has the gradient.
    Ok((x.clone() - x.without_autodiff()) * power.clone() + power)
}

/// `ln(1 + x)`, for values above −1 and within the range of f32.
///
/// # Errors
///
/// The errors of [`exp`].
pub fn ln_1p<const D: usize>(x: Tensor<D>) -> Result<Tensor<D>> {
    if x.dtype() != DType::F64 || x.shape().num_elements() == 0 {
        return Ok(x.log1p());
    }
    let sum = x.clone().without_autodiff() + 1.0;
    // The tangent also makes up for what the sum has rounded away.
    Ok((x - (sum.clone() - 1.0)) * sum.clone().recip() + constant("ln_1p", sum, logarithm::<Dispatch>)?)
}

/// `cos(x)`, for values from −10⁶ to 10⁶.
pub fn cos<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    /// The next of Taylor's series is below 10⁻¹⁷.
    const TERMS: u32 = 15;
    if x.dtype() != DType::F64 {
        return x.cos();
    }
    let turns = (x.clone().without_autodiff() * TAU.recip()).cast(DType::F32).round().cast(DType::F64);
    let angle = x - turns * TAU;
    let square = angle.clone() * angle;
    let next = |rest, term: u32| square.clone() * (-1.0 / f64::from(2 * term * (2 * term - 1))) * rest + 1.0;
    (1..=TERMS).rev().fold(square.ones_like(), next)
}

fn constant<const D: usize>(
    operation: &'static str,
    x: Tensor<D>,
    function: fn(DispatchTensor) -> DispatchTensor,
) -> Result<Tensor<D>> {
    let mut call = Call::new(operation, &x.device())?;
    let x = call.values("x", x.without_autodiff())?.float();
    Ok(call.output(Values::Float(function(x))))
}
