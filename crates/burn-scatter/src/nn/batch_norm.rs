use burn::config::Config;
use burn::module::{Flag, Module, Param, RunningState};
use burn::tensor::{Device, Tensor};

use crate::dense::{BatchNormParts, Epilogue, on_last_dim};
use crate::error::or_panic;

/// The settings of a [`BatchNorm`].
#[derive(Config, Debug)]
pub struct BatchNormConfig {
    /// The number of features.
    pub num_features: usize,
    /// What is added to the variance.
    #[config(default = 1e-5)]
    pub epsilon: f64,
    /// The weight of each batch in the running statistics.
    #[config(default = 0.1)]
    pub momentum: f64,
}

impl BatchNormConfig {
    /// Makes the module.
    ///
    /// # Panics
    ///
    /// If there are no features, `epsilon` is not positive and finite, or `momentum` is outside `0..=1`.
    pub fn init(&self, device: &Device) -> BatchNorm {
        let config = burn::nn::BatchNormConfig::new(self.num_features);
        let burn::nn::BatchNorm { gamma, beta, training, running_mean, running_var, momentum, epsilon } =
            config.with_epsilon(self.epsilon).with_momentum(self.momentum).init(device);
        BatchNorm { gamma, beta, training, running_mean, running_var, momentum, epsilon }
    }
}

/// Burn's `BatchNorm`, computed as by [`batch_norm`](crate::dense::batch_norm).
///
/// A single row has no variance. Unlike Burn's module, this one normalises a single row with the running statistics,
/// and does not update them.
#[derive(Module, Debug)]
pub struct BatchNorm {
    /// The scale of each feature.
    pub gamma: Param<Tensor<1>>,
    /// The shift of each feature.
    pub beta: Param<Tensor<1>>,
    /// Whether the module is in training. `valid()` and `freeze()` turn this off.
    pub training: Param<Flag>,
    /// The running mean, which is used in evaluation.
    pub running_mean: RunningState<Tensor<1>>,
    /// The running variance, which is used in evaluation.
    pub running_var: RunningState<Tensor<1>>,
    /// The weight of each batch in the running statistics.
    pub momentum: f64,
    /// What is added to the variance.
    pub epsilon: f64,
}

impl BatchNorm {
    /// Normalises each feature of `[batch, features, ...]`.
    ///
    /// # Panics
    ///
    /// If `input` has only one dim, or if its number of features, dtype or device differs from the module's.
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
        assert!(D >= 2, "BatchNorm::forward: `input` has one dim; expected `[batch, features, ...]`");
        let parts = BatchNormParts {
            tables: [self.gamma.val(), self.beta.val()],
            running: [&self.running_mean, &self.running_var],
            is_training: self.training.is_enabled(),
            momentum: self.momentum,
            epsilon: self.epsilon,
        };
        let swap = |x: Tensor<D>| if D > 2 { x.swap_dims(1, D - 1) } else { x };
        swap(or_panic(on_last_dim(swap(input), |rows| parts.normalize(rows, epilogue))))
    }
}
