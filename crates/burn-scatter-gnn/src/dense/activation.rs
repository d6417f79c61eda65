//! Activations in place of Burn's, which are slow on the CPU, and whose `elu` has a NaN gradient for large inputs.

use burn::config::Config;
use burn::tensor::{DType, Tensor};
use burn_scatter::Result;
use burn_scatter::dense::{Epilogue, activate};
use burn_scatter::elementary::{exp, ln_1p};
use burn_scatter::nn::Dropout;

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

/// The activation between the layers of an [`Mlp`](crate::Mlp).
#[derive(Config, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Nonlinearity {
    /// No activation.
    Identity,
    /// `x` where it is positive, and 0 elsewhere.
    Relu,
    /// [`leaky_relu`] with this slope.
    LeakyRelu(f64),
    /// [`elu`].
    Elu,
    /// SchNet's `ln(1 + exp(x)) - ln 2`, which is smooth.
    ShiftedSoftplus,
    /// [`Epilogue::SILU`].
    Silu,
    /// [`Epilogue::GELU`].
    Gelu,
    /// The hyperbolic tangent.
    Tanh,
}

impl Nonlinearity {
    /// Runs a dense step and then this, in one kernel where there is one.
    pub(crate) fn after(self, step: impl FnOnce(Epilogue) -> Result<Tensor<2>>) -> Result<Tensor<2>> {
        self.with_dropout_after(None, step)
    }

    /// The same, and then dropout.
    pub(crate) fn with_dropout_after(
        self,
        dropout: Option<&Dropout>,
        step: impl FnOnce(Epilogue) -> Result<Tensor<2>>,
    ) -> Result<Tensor<2>> {
        let epilogue = match self {
            Self::Identity => Epilogue::NONE,
            Self::Relu => Epilogue::RELU,
            Self::LeakyRelu(slope) => Epilogue::leaky_relu(slope),
            Self::Elu => Epilogue::ELU,
            Self::Silu => Epilogue::SILU,
            Self::Gelu => Epilogue::GELU,
            Self::Tanh => Epilogue::TANH,
            Self::ShiftedSoftplus => {
                let rows = shifted_softplus(step(Epilogue::NONE)?)?;
                return Ok(dropout.into_iter().fold(rows, |rows, dropout| dropout.forward(rows)));
            }
        };
        step(dropout.map_or(epilogue, |dropout| epilogue.with_dropout_of(dropout)))
    }
}

/// `1 / (1 + exp(-x))`
pub fn sigmoid(x: Tensor<2>) -> Result<Tensor<2>> {
    if x.dtype() != DType::F64 || x.shape().num_elements() == 0 {
        return Ok(burn::tensor::activation::sigmoid(x));
    }
    // Both sides of the fraction are divided by the larger of its two powers, so that neither overflows.
    let shift = x.clone().without_autodiff().clamp_min(0.0);
    let power = exp(x - shift.clone())?;
    Ok(power.clone() / (power + exp(-shift)?))
}

/// As `max(x, 0) + ln(1 + exp(-|x|))`, which cannot overflow. With Burn's `abs` the gradient at 0 would be 0.
fn shifted_softplus(x: Tensor<2>) -> Result<Tensor<2>> {
    if x.shape().num_elements() == 0 {
        return Ok(x);
    }
    let positive = leaky_relu(x.clone(), 0.0);
    Ok(ln_1p(exp(x - positive.clone() * 2.0)?)? + positive - std::f64::consts::LN_2)
}
