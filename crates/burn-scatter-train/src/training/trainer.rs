//! A model and its optimizer.

use anyhow::{Result, ensure};
use burn::module::{Module, ParamGroup};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, Device, Tensor};
use burn_scatter::dropout;
use burn_scatter::optim::{AdamConfig, restore_ids};

use super::Settings;
use super::gradients::HostGradients;
use crate::batches::{Batch, Examples, Parcel};
use crate::model::{Architecture, Level, Model, Network, Start, Task};
use crate::workers::Workers;

const L2_PENALTY: f64 = 5e-4;

/// A network in training.
pub struct Trainer {
    network: Network,
    pub(super) architecture: Architecture,
    optimizer: ModuleOptimizer,
    device: Device,
    pub(super) learning_rate: f64,
    dropout: f64,
    steps: usize,
    /// If not, a step gives 0.
    pub(super) reads_loss: bool,
}

impl Trainer {
    /// A fresh network for these examples.
    pub fn new(examples: &Examples, settings: &Settings, start: Start) -> Result<Self> {
        let Settings { dropout, learning_rate, .. } = *settings;
        let device = examples.device.clone().autodiff();
        let architecture = settings.architecture(examples);
        let network = start.fill(Network::new(&architecture, &examples.degrees, dropout, &device), &device);
        let optimizer = optimizer(&network, architecture)?;
        Ok(Self { network, architecture, optimizer, device, learning_rate, dropout, steps: 0, reads_loss: true })
    }

    /// Replaces the optimizer, for tests.
    pub fn with_optimizer(self, optimizer: ModuleOptimizer) -> Self {
        Self { optimizer, ..self }
    }

    /// Takes one step of Adam, waits for the device, and returns the loss before the step.
    pub fn step(&mut self, batch: &Batch) -> Result<f32> {
        let loss = batch.loss(&self.network, self.dropout)?;
        let gradients = GradientsParams::from_grads(loss.backward(), &self.network);
        self.descend(gradients);
        let loss = if self.reads_loss { loss.try_into_scalar()? } else { 0.0 };
        self.device.sync()?;
        check_loss(loss, self.steps)
    }

    /// One step on a parcel for each worker, each with the seed of its dropout. With a team, a step that fails changes nothing.
    pub(super) fn step_on(&mut self, mut parcels: Vec<(Parcel, u64)>, workers: &Workers) -> Result<f32> {
        if workers.team.is_none()
            && let Some((parcel, seed)) = parcels.pop()
        {
            self.device.seed(seed);
            return self.step(&parcel.upload(workers.device)?);
        }
        let replica = workers.replica(&self.network, self.architecture, self.dropout)?;
        let summed = HostGradients::of(parcels, replica, self.dropout, workers)?;
        let loss = check_loss(summed.loss, self.steps + 1)?;
        let (network, gradients) = summed.apply(std::mem::take(&mut self.network));
        self.network = network;
        self.descend(gradients);
        Ok(loss)
    }

    fn descend(&mut self, gradients: GradientsParams) {
        // A clone would keep the parameters from being updated in place.
        self.network = self.optimizer.step(self.learning_rate, std::mem::take(&mut self.network), gradients);
        self.steps += 1;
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
    pub(super) fn resume(self, [weights, state]: [Vec<u8>; 2], steps: usize) -> Result<Self> {
        let state = Bytes::from_bytes_vec(state);
        let network = restore_ids(self.network.with_weights(weights)?, state.clone())?;
        drop(self.optimizer);
        let optimizer = optimizer(&network, self.architecture)?.from_bytes(state)?;
        Ok(Self { network, optimizer, steps, ..self })
    }

    /// Moves a freshly seeded generator on to where it is after the steps so far, since Burn cannot save one.
    pub(super) fn redraw_masks(&self) -> Result<()> {
        // A mask takes the same few numbers whatever its size.
        let one = Tensor::<1>::ones([1], &self.device.clone().without_autodiff());
        (0..self.steps * self.network.masks()).try_for_each(|_| Ok(dropout(one.clone(), self.dropout).map(drop)?))
    }
}

fn check_loss(loss: f32, step: usize) -> Result<f32> {
    ensure!(loss.is_finite(), "training diverged: the loss is {loss} in step {step}");
    Ok(loss)
}

fn optimizer(network: &Network, Architecture { model, task, level, .. }: Architecture) -> Result<ModuleOptimizer> {
    let adam = AdamConfig::new();
    let penalised = adam.clone().with_weight_decay(L2_PENALTY);
    Ok(match (network, task, level) {
        (Network::Published(network), Task::Classify, Level::Nodes) if model == Model::Gcn => {
            let first_layer = ParamGroup::ids_from_module(network.layers[0].clone());
            adam.init()?.with_group(first_layer, penalised.build()?, None)
        }
        (Network::Published(_), Task::Classify, Level::Nodes) => penalised.init()?,
        _ => adam.init()?,
    })
}
