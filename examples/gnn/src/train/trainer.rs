//! A model and its optimizer.

use anyhow::{Result, ensure};
use burn::module::{Module, ParamGroup};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, Device, Tensor};
use burn_scatter::dropout;
use burn_scatter::optim::{AdamConfig, restore_ids};

use super::Settings;
use crate::examples::{Batch, Examples};
use crate::model::{Level, Model, Network, Start, Task};

const L2_PENALTY: f64 = 5e-4;

/// A network in training.
pub struct Trainer {
    network: Network,
    optimizer: ModuleOptimizer,
    device: Device,
    pub(super) learning_rate: f64,
    dropout: f64,
    steps: usize,
}

impl Trainer {
    /// A fresh network of the kind that `examples` were prepared for.
    ///
    /// # Errors
    ///
    /// A dropout or a learning rate out of range.
    pub fn new(examples: &Examples, settings: &Settings, start: Start) -> Result<Self> {
        let Settings { dropout, learning_rate, .. } = *settings;
        ensure!((0.0..1.0).contains(&dropout), "the dropout is {dropout}; expected a number from 0 to below 1");
        ensure!(
            learning_rate > 0.0 && learning_rate.is_finite(),
            "the learning rate is {learning_rate}; expected a finite number above 0"
        );
        let device = examples.device.clone().autodiff();
        let network = Network::new(&settings.architecture(examples), &examples.degrees, dropout, &device);
        let network = start.fill(network, &device);
        Ok(Self { optimizer: optimizer(&network, examples)?, network, device, learning_rate, dropout, steps: 0 })
    }

    /// Takes one step of Adam, waits for the device, and returns the loss before the step.
    ///
    /// # Errors
    ///
    /// A device that fails, or a loss that is not finite.
    ///
    /// # Panics
    ///
    /// If `batch` comes from examples for another model, device or number of features.
    pub fn step(&mut self, batch: &Batch) -> Result<f32> {
        let loss = batch.goal.loss(self.network.forward(batch, self.dropout)?)?;
        let gradients = GradientsParams::from_grads(loss.backward(), &self.network);
        // A clone would keep the parameters from being updated in place.
        self.network = self.optimizer.step(self.learning_rate, std::mem::take(&mut self.network), gradients);
        self.steps += 1;

        let loss: f32 = loss.try_into_scalar()?;
        self.device.sync()?;
        ensure!(loss.is_finite(), "training diverged: the loss is {loss} in step {}", self.steps);
        Ok(loss)
    }

    /// The network as it is now, without autodiff.
    pub(super) fn snapshot(&self) -> Network {
        self.network.valid()
    }

    /// The weights, and the optimizer's state.
    pub(super) fn pause(&self) -> Result<[Vec<u8>; 2]> {
        Ok([self.snapshot().weights()?, self.optimizer.into_bytes()?.to_vec()])
    }

    /// Brings a fresh trainer to where one with the same start was paused, after so many `steps`.
    pub(super) fn resume(self, [weights, state]: [Vec<u8>; 2], steps: usize, examples: &Examples) -> Result<Self> {
        let state = Bytes::from_bytes_vec(state);
        let network = restore_ids(self.network.with_weights(weights)?, state.clone())?;
        drop(self.optimizer);
        let optimizer = optimizer(&network, examples)?.from_bytes(state)?;
        // Burn cannot save a generator. A mask takes the same few numbers from it whatever its size.
        let one = Tensor::<1>::ones([1], &examples.device);
        for _ in 0..steps * network.masks() {
            dropout(one.clone(), self.dropout)?;
        }
        Ok(Self { network, optimizer, steps, ..self })
    }
}

fn optimizer(network: &Network, examples: &Examples) -> Result<ModuleOptimizer> {
    let adam = AdamConfig::new();
    let penalised = adam.clone().with_weight_decay(L2_PENALTY);
    Ok(match (network, examples.task(), examples.level()) {
        (Network::Published(network), Task::Classify, Level::Nodes) if examples.model == Model::Gcn => {
            let first_layer = ParamGroup::ids_from_module(network.layers[0].clone());
            adam.init()?.with_group(first_layer, penalised.build()?, None)
        }
        (Network::Published(_), Task::Classify, Level::Nodes) => penalised.init()?,
        _ => adam.init()?,
    })
}
