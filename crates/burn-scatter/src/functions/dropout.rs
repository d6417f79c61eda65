//! Dropout.

use burn::backend::Dispatch;
use burn::nn::Dropout;
use burn::tensor::Tensor;

use super::call::Call;
use crate::Result;
use crate::ops::{DropoutOps, Values};

/// Zeroes each element with the given probability, and divides the others by `1 - probability`.
///
/// The mask is a hash of each element's position and of a small key from the device's random generator. It therefore
/// takes no memory, and `Device::seed` makes it repeatable. Unlike Burn's `Dropout` module, this function drops
/// elements whether or not the tensor has autodiff.
///
/// # Errors
///
/// A probability outside `0..=1`.
pub fn dropout<const D: usize>(x: Tensor<D>, probability: f64) -> Result<Tensor<D>> {
    let mut call = Call::new("dropout", &x.device())?;
    check_probability(&call, "probability", probability)?;
    if probability == 0.0 {
        return Ok(x);
    }
    let x = call.values("x", x)?.float();
    Ok(call.output(Values::Float(Dispatch::keyed_dropout(x, call.dropout_key(), probability))))
}

/// A dropout module: either Burn's `Dropout` or [this crate's](crate::nn::Dropout).
pub trait DropoutModule {
    /// The current dropout probability, which is 0 after `valid()` or `freeze()`.
    fn probability(&self) -> f64;
}

impl DropoutModule for Dropout {
    fn probability(&self) -> f64 {
        if self.training.is_enabled() { self.prob } else { 0.0 }
    }
}

pub(super) fn check_probability(call: &Call, argument: &'static str, probability: f64) -> Result<()> {
    call.require((0.0..=1.0).contains(&probability), argument, probability, "a number from 0 to 1")
}
