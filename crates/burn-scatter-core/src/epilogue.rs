//! What a fused dense operation applies to its result while that is still in the cache.

use serde::{Deserialize, Serialize};

/// A function of each value. NaN stays NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Activation {
    /// Nothing.
    Identity,
    /// 0 where `x` is not positive.
    Relu,
    /// `x` times this slope where it is not positive.
    Leaky(f64),
    /// `exp(x) − 1` where `x` is not positive.
    Elu,
    /// `x / (1 + exp(−x))`.
    Silu,
    /// `x · Φ(x)`, with the normal distribution's `Φ`.
    Gelu,
    /// The hyperbolic tangent.
    Tanh,
}

impl Activation {
    /// Whether the gradient can be computed from the output, so that the input need not be kept.
    pub fn keeps_sign(self) -> bool {
        match self {
            Self::Identity | Self::Relu => true,
            Self::Leaky(slope) => slope >= 0.0,
            Self::Elu | Self::Silu | Self::Gelu | Self::Tanh => false,
        }
    }
}

/// An activation, and then dropout.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epilogue {
    /// The activation.
    pub activation: Activation,
    /// The probability of dropout. It applies only if the kernel is also given a random key.
    pub dropout: f64,
}

impl Epilogue {
    /// Changes nothing.
    pub const NONE: Self = Self { activation: Activation::Identity, dropout: 0.0 };
}
