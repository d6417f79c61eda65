use burn::config::Config;
use burn::module::{Flag, Module, Param};
use burn::tensor::Tensor;

use crate::DropoutModule;
use crate::dense::{Epilogue, activate};
use crate::error::or_panic;

/// The settings of a [`Dropout`].
#[derive(Config, Debug)]
pub struct DropoutConfig {
    /// The probability with which an element is dropped.
    pub prob: f64,
}

impl DropoutConfig {
    /// Makes the module.
    ///
    /// # Panics
    ///
    /// Unless the probability is at least 0 and less than 1.
    pub fn init(&self) -> Dropout {
        let burn::nn::Dropout { prob, training } = burn::nn::DropoutConfig::new(self.prob).init();
        Dropout { prob, training }
    }
}

/// A replacement for Burn's `Dropout` that stores no mask. See [`dropout`](crate::dropout).
#[derive(Module, Debug)]
pub struct Dropout {
    /// The probability with which an element is dropped.
    pub prob: f64,
    /// Whether the module is in training. `valid()` and `freeze()` turn this off.
    pub training: Param<Flag>,
}

impl Dropout {
    /// Drops elements and scales the others, if the module is in training and `input` has autodiff.
    #[track_caller]
    pub fn forward<const D: usize>(&self, input: Tensor<D>) -> Tensor<D> {
        if self.probability() == 0.0 || !input.is_autodiff() {
            return input;
        }
        or_panic(activate(input, Epilogue::NONE.with_dropout_of(self)))
    }
}

impl DropoutModule for Dropout {
    fn probability(&self) -> f64 {
        if self.training.is_enabled() { self.prob } else { 0.0 }
    }
}
