//! A model and its optimizer.

use anyhow::{Result, ensure};
use burn::module::{Module, ParamGroup};
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, GradientsParams, ModuleOptimizer};
use burn_scatter::sparse_cross_entropy;

use super::inputs::Inputs;
use super::model::Gcn;

const LEARNING_RATE: f64 = 0.01;
const FIRST_LAYER_L2: f32 = 5e-4;
/// That of TensorFlow and PyTorch, which the published results used. Burn's default is 1e-5.
const ADAM_EPSILON: f32 = 1e-8;

pub struct Trainer<'a> {
    model: Gcn,
    optimizer: ModuleOptimizer,
    inputs: &'a Inputs<'a>,
    dropout: f64,
    steps: usize,
}

impl<'a> Trainer<'a> {
    pub fn new(model: Gcn, inputs: &'a Inputs<'a>, dropout: f64) -> Self {
        let adam = AdamConfig::new().with_epsilon(ADAM_EPSILON);
        let decaying = adam.clone().with_weight_decay(Some(WeightDecayConfig::new(FIRST_LAYER_L2)));
        let first_layer = ParamGroup::ids_from_module(model.hidden.clone());
        let optimizer = adam.init().with_group(first_layer, decaying.build(), None);
        Self { model, optimizer, inputs, dropout, steps: 0 }
    }

    /// Takes one step on the whole training set, waits for the device, and returns the loss.
    pub fn step(&mut self) -> Result<f32> {
        let Inputs { device, features, graph, train_nodes, train_labels, .. } = self.inputs;
        let logits = self.model.forward(features.clone(), graph, self.dropout)?;
        let loss = sparse_cross_entropy(train_nodes.select(logits, 0)?, train_labels.clone())?;
        let gradients = GradientsParams::from_grads(loss.backward(), &self.model);
        self.model = self.optimizer.step(LEARNING_RATE, self.model.clone(), gradients);
        self.steps += 1;

        let loss: f32 = loss.try_into_scalar()?;
        device.sync()?;
        ensure!(loss.is_finite(), "training diverged: the loss is {loss} in epoch {}", self.steps);
        Ok(loss)
    }

    /// The likeliest class of every node.
    pub fn predict(&self) -> Result<Vec<u32>> {
        let logits = self.model.valid().forward(self.inputs.features.clone(), &self.inputs.graph, 0.0)?;
        Ok(logits.argmax(1).try_into_vec_as()?)
    }
}
