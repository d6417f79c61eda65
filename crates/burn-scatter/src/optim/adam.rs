//! Adam and AdamW, in one kernel a step.

use std::sync::Arc;

use burn::config::Config;
use burn::grad_clipping::GradientClippingConfig;
use burn::optim::{LearningRate, ModuleOptimizer, Optimizer};
use burn::tensor::{Device, Tensor};
use burn_scatter_core::{Descent, Moments};

use super::loads::Watch;
use super::settings::{Ranges, adam};
use super::state::{OptimizerState, Step};

/// The settings of [Adam](https://arxiv.org/abs/1412.6980).
///
/// ```
/// use burn::nn::LinearConfig;
/// use burn::optim::GradientsParams;
/// use burn::tensor::{Device, Tensor};
/// use burn_scatter::optim::AdamConfig;
///
/// let device = Device::flex().autodiff();
/// let mut model = LinearConfig::new(4, 1).init(&device);
/// let mut optimizer = AdamConfig::new().with_weight_decay(5e-4).init()?;
///
/// let loss = model.forward(Tensor::<2>::ones([8, 4], &device)).square().mean();
/// let gradients = GradientsParams::from_grads(loss.backward(), &model);
/// model = optimizer.step(0.01, model, gradients);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct AdamConfig {
    /// The decay rate of the mean gradient.
    #[config(default = 0.9)]
    pub beta_1: f64,
    /// The decay rate of the mean squared gradient.
    #[config(default = 0.999)]
    pub beta_2: f64,
    /// Added to the divisor. Burn's own default is 1e-5.
    #[config(default = 1e-8)]
    pub epsilon: f64,
    /// An L2 penalty: this times the parameter is added to the gradient.
    #[config(default = 0.0)]
    pub weight_decay: f64,
    /// Whether to divide by the largest second moment so far.
    #[config(default = false)]
    pub amsgrad: bool,
    /// Gradient clipping. [`init`](Self::init) applies it, but [`build`](Self::build) does not.
    pub grad_clipping: Option<GradientClippingConfig>,
}

/// The settings of [AdamW](https://arxiv.org/abs/1711.05101).
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct AdamWConfig {
    /// The decay rate of the mean gradient.
    #[config(default = 0.9)]
    pub beta_1: f64,
    /// The decay rate of the mean squared gradient.
    #[config(default = 0.999)]
    pub beta_2: f64,
    /// Added to the divisor. Burn's own default is 1e-5.
    #[config(default = 1e-8)]
    pub epsilon: f64,
    /// Each step shrinks the parameter by this times the learning rate. Burn's own default is 1e-4.
    #[config(default = 0.01)]
    pub weight_decay: f64,
    /// Whether to shrink only the elements that the step moves toward 0 anyway.
    #[config(default = false)]
    pub cautious_weight_decay: bool,
    /// Whether to divide by the largest second moment so far.
    #[config(default = false)]
    pub amsgrad: bool,
    /// Gradient clipping. [`init`](Self::init) applies it, but [`build`](Self::build) does not.
    pub grad_clipping: Option<GradientClippingConfig>,
}

/// Adam or AdamW for one group of parameters, to pass to `ModuleOptimizer::with_group`.
///
/// A step updates the parameter in place unless it is shared. The saved state has the format of Burn's own Adam, so
/// either optimizer can continue a run of the other.
///
/// # Panics
///
/// Burn's `step` cannot return an error, so it panics in these cases:
///
/// - A gradient or a loaded state has a different shape than its parameter.
/// - A loaded state has matched no parameter by the second step, and this is the only Adam on its thread. See
///   [`restore_ids`](super::restore_ids).
#[derive(Clone, Debug)]
pub struct Adam {
    betas: [f64; 2],
    epsilon: f64,
    amsgrad: bool,
    weight_decay: f64,
    decay: Decay,
    watch: Arc<Watch>,
}

#[derive(Clone, Copy, Debug)]
enum Decay {
    Penalty,
    Decoupled,
    Cautious,
}

macro_rules! constructors {
    ($config:ident, $name:literal, $decay:expr) => {
        impl $config {
            /// The optimizer for one group of parameters.
            ///
            /// # Errors
            ///
            /// A β outside `0..1`, an epsilon that is not above 0, or a weight decay below 0.
            pub fn build(&self) -> crate::Result<Adam> {
                let (ranges, decay): (_, fn(&Self) -> Decay) = (Ranges($name), $decay);
                Ok(Adam {
                    betas: ranges.betas(self.beta_1, self.beta_2)?,
                    epsilon: ranges.epsilon(self.epsilon)?,
                    amsgrad: self.amsgrad,
                    weight_decay: ranges.not_negative("weight_decay", self.weight_decay)?,
                    decay: decay(self),
                    watch: Watch::new(),
                })
            }

            /// The optimizer for a whole module.
            ///
            /// # Errors
            ///
            /// The errors of [`build`](Self::build), and a clipping threshold below 0.
            pub fn init(&self) -> crate::Result<ModuleOptimizer> {
                let adam = self.build()?;
                adam.watch.expect_load();
                let optimizer = ModuleOptimizer::from(adam);
                let Some(clipping) = &self.grad_clipping else { return Ok(optimizer) };
                let (GradientClippingConfig::Value(threshold) | GradientClippingConfig::Norm(threshold)) = *clipping;
                Ranges($name).not_negative("grad_clipping", threshold.into())?;
                Ok(optimizer.with_grad_clipping(clipping.init()))
            }
        }
    };
}
constructors!(AdamConfig, "Adam", |_| Decay::Penalty);
constructors!(AdamWConfig, "AdamW", |config| if config.cautious_weight_decay {
    Decay::Cautious
} else {
    Decay::Decoupled
});

impl Adam {
    fn descent(&self, lr: f64, step: u64) -> Descent {
        let (plain, shrink) = (adam(lr, self.betas, self.epsilon, step), 1.0 - lr * self.weight_decay);
        match self.decay {
            Decay::Penalty => Descent { penalty: self.weight_decay, ..plain },
            Decay::Decoupled => Descent { shrink, opposed_shrink: shrink, ..plain },
            Decay::Cautious => Descent { shrink, ..plain },
        }
    }
}

impl Optimizer for Adam {
    type State<const D: usize> = OptimizerState<D>;

    fn step<const D: usize>(
        &self,
        lr: LearningRate,
        tensor: Tensor<D>,
        grad: Tensor<D>,
        state: Option<OptimizerState<D>>,
    ) -> (Tensor<D>, Option<OptimizerState<D>>) {
        self.watch.note_step(state.as_ref().is_some_and(|state| !state.is_loaded()));
        let tensor = tensor.without_autodiff();
        let step = Step::check("Adam::step", &tensor, grad.without_autodiff(), None, state.as_ref());
        let step = step.unwrap_or_else(|error| panic!("{error}"));
        let needed = Moments { second: (), first: Some(()), peak: self.amsgrad.then_some(()) };
        let (tensor, state) = step.run(tensor, state, needed, |number| self.descent(lr, number));
        (tensor, Some(state))
    }

    /// The step itself moves the state to the parameter's device.
    fn to_device<const D: usize>(state: OptimizerState<D>, _: &Device) -> OptimizerState<D> {
        state
    }
}
