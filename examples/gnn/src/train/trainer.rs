//! A model and its optimizer.

use anyhow::{Result, ensure};
use burn::module::{Module, ParamGroup};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::Device;
use burn_scatter::optim::AdamConfig;
use burn_scatter::sparse_cross_entropy;

use super::Settings;
use crate::examples::{Batch, Examples};
use crate::model::{Classifier, Level, Model, Start};

const L2_PENALTY: f64 = 5e-4;

/// A classifier in training.
pub struct Trainer {
    classifier: Classifier,
    optimizer: ModuleOptimizer,
    device: Device,
    pub(super) learning_rate: f64,
    dropout: f64,
    steps: usize,
}

impl Trainer {
    /// A fresh classifier of the kind that `examples` were prepared for.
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
        let classifier = start.fill(Classifier::new(&settings.architecture(examples), dropout, &device), &device);
        let adam = AdamConfig::new();
        let penalised = adam.clone().with_weight_decay(L2_PENALTY);
        let optimizer = match (examples.level(), examples.model) {
            (Level::Nodes, Model::Gcn) => {
                let first_layer = ParamGroup::ids_from_module(classifier.layers[0].clone());
                adam.init()?.with_group(first_layer, penalised.build()?, None)
            }
            (Level::Nodes, _) => penalised.init()?,
            (Level::Graphs, _) => adam.init()?,
        };
        Ok(Self { classifier, optimizer, device, learning_rate, dropout, steps: 0 })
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
        let loss = sparse_cross_entropy(self.classifier.forward(batch, self.dropout)?, batch.labels.clone())?;
        let gradients = GradientsParams::from_grads(loss.backward(), &self.classifier);
        // A clone would keep the parameters from being updated in place.
        self.classifier = self.optimizer.step(self.learning_rate, std::mem::take(&mut self.classifier), gradients);
        self.steps += 1;

        let loss: f32 = loss.try_into_scalar()?;
        self.device.sync()?;
        ensure!(loss.is_finite(), "training diverged: the loss is {loss} in step {}", self.steps);
        Ok(loss)
    }

    /// The classifier as it is now, without autodiff.
    pub(super) fn snapshot(&self) -> Classifier {
        self.classifier.valid()
    }
}
