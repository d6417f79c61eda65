use burn::config::Config;
use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};

use crate::dense::{Epilogue, layer_norm, on_last_dim};
use crate::error::or_panic;

/// The settings of a [`LayerNorm`].
#[derive(Config, Debug)]
pub struct LayerNormConfig {
    /// The number of features.
    pub d_model: usize,
    /// What is added to the variance.
    #[config(default = 1e-5)]
    pub epsilon: f64,
    /// Whether to learn a shift.
    #[config(default = true)]
    pub bias: bool,
}

impl LayerNormConfig {
    /// Makes the module.
    pub fn init(&self, device: &Device) -> LayerNorm {
        let burn::nn::LayerNorm { gamma, beta, .. } =
            burn::nn::LayerNormConfig::new(self.d_model).with_bias(self.bias).init(device);
        LayerNorm { gamma, beta, epsilon: self.epsilon }
    }
}

/// Burn's `LayerNorm`, computed by [`layer_norm`].
#[derive(Module, Debug)]
pub struct LayerNorm {
    /// The scale of each feature.
    pub gamma: Param<Tensor<1>>,
    /// The shift of each feature.
    pub beta: Option<Param<Tensor<1>>>,
    /// What is added to the variance.
    pub epsilon: f64,
}

impl LayerNorm {
    /// Normalises along the last dim.
    ///
    /// # Panics
    ///
    /// Where [`layer_norm`] gives an error.
    #[track_caller]
    pub fn forward<const D: usize>(&self, input: Tensor<D>) -> Tensor<D> {
        self.forward_with(input, Epilogue::NONE)
    }

    /// [`forward`](Self::forward) and then an activation and dropout, in one pass.
    ///
    /// # Panics
    ///
    /// As `forward` does.
    #[track_caller]
    pub fn forward_with<const D: usize>(&self, input: Tensor<D>, epilogue: Epilogue) -> Tensor<D> {
        let (gamma, beta) = (self.gamma.val(), self.beta.as_ref().map(Param::val));
        or_panic(on_last_dim(input, |rows| layer_norm(rows, gamma, beta, self.epsilon, epilogue)))
    }
}
