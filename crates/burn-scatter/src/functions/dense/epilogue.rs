//! Activations and dropout.

use burn_scatter_core::{self as core, Activation};

use crate::functions::dropout::DropoutModule;

/// The end of a fused dense operation: an activation, and then dropout.
///
/// Every activation of NaN is NaN. No other input, not even ±∞, makes an activation or its gradient NaN. At 0, the
/// gradient of a ReLU or leaky ReLU is that of the negative side.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// use burn_scatter::dense::{Epilogue, activate};
///
/// let x = Tensor::<1>::from_data([f32::NEG_INFINITY, 0.0, 200.0], &Device::flex());
/// assert_eq!(activate(x, Epilogue::SILU)?.try_into_vec_as::<f32>()?, [0.0, 0.0, 200.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epilogue {
    pub(super) plain: core::Epilogue,
    /// Whether a module has said if the model is training, so that the weights need not.
    pub(super) knows_mode: bool,
}

impl Epilogue {
    /// No activation.
    pub const NONE: Self = Self::of(Activation::Identity);
    /// `x` where it is positive, and 0 elsewhere.
    pub const RELU: Self = Self::of(Activation::Relu);
    /// `x` where it is positive, and `exp(x) - 1` elsewhere.
    pub const ELU: Self = Self::of(Activation::Elu);
    /// `x / (1 + exp(-x))`, also called swish.
    pub const SILU: Self = Self::of(Activation::Silu);
    /// `x · Φ(x)` with the normal distribution's `Φ`, which is PyTorch's default and not the approximation by tanh.
    pub const GELU: Self = Self::of(Activation::Gelu);
    /// The hyperbolic tangent.
    pub const TANH: Self = Self::of(Activation::Tanh);

    /// `x` where it is positive, and `negative_slope · x` elsewhere.
    pub const fn leaky_relu(negative_slope: f64) -> Self {
        if negative_slope == 0.0 { Self::RELU } else { Self::of(Activation::Leaky(negative_slope)) }
    }

    /// Adds [`dropout`](crate::dropout) in training, with the mask that `dropout` would draw.
    ///
    /// An operation drops only if one of its weights has autodiff, so a `valid()` model never drops.
    /// [`activate`](super::activate) has no weights, and drops if its input has autodiff.
    pub const fn with_dropout(self, probability: f64) -> Self {
        Self { plain: core::Epilogue { dropout: probability, ..self.plain }, knows_mode: false }
    }

    /// Adds dropout with the probability of a model's `Dropout` module, if that module is in training and any tensor in
    /// the call has autodiff. After `valid()` or `freeze()` it never drops, whatever the inputs are.
    pub fn with_dropout_of(self, dropout: &impl DropoutModule) -> Self {
        Self { knows_mode: true, ..self.with_dropout(dropout.probability()) }
    }

    const fn of(activation: Activation) -> Self {
        Self { plain: core::Epilogue { activation, dropout: 0.0 }, knows_mode: false }
    }
}
