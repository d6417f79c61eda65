//! A model and its optimizer.

use anyhow::{Result, ensure};
use burn::module::{Module, ParamGroup};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, Device, Gradients, Tensor, TensorData};
use burn_scatter::dropout;
use burn_scatter::optim::{
    AdamConfig, Lookup, SparseAdamConfig, SparseEmbedding, SparseEmbeddingConfig, SparseOptimizer, restore_ids,
};

use super::Settings;
use super::average::Average;
use super::gradients::{HostGradients, Job};
use crate::batches::{Batch, Examples, Parcel};
use crate::model::{Architecture, Level, Model, Network, Parameters, Start, Task};
use crate::workers::Workers;

const L2_PENALTY: f64 = 5e-4;

/// A network in training.
pub struct Trainer {
    parameters: Parameters,
    /// For a database, a moving average of the weights, which is what is validated and kept.
    average: Option<Average>,
    pub(super) architecture: Architecture,
    optimizer: ModuleOptimizer,
    /// That of the table of embeddings.
    sparse: SparseOptimizer,
    device: Device,
    pub(super) learning_rate: f64,
    dropout: f64,
    penalty: f64,
    steps: usize,
    /// If not, a step gives 0.
    pub(super) reads_loss: bool,
}

impl Trainer {
    /// A fresh network for these examples.
    pub fn new(examples: &Examples, settings: &Settings, start: Start) -> Result<Self> {
        let Settings { dropout, learning_rate, penalty, .. } = *settings;
        let device = examples.device.clone().autodiff();
        let architecture = settings.architecture(examples);
        let shape = (&examples.degrees[..], examples.rows().map(|rows| &rows.layout));
        let parameters = start.fill(Parameters::new(&architecture, shape, dropout, &device)?, &device);
        let (optimizer, sparse) = (optimizer(&parameters.network, architecture)?, SparseAdamConfig::new().init()?);
        Ok(Self {
            average: examples.rows().map(|_| Average::new(&parameters.network)),
            parameters,
            architecture,
            optimizer,
            sparse,
            device,
            learning_rate,
            dropout,
            penalty,
            steps: 0,
            reads_loss: true,
        })
    }

    /// Replaces the optimizer, for tests.
    pub fn with_optimizer(self, optimizer: ModuleOptimizer) -> Self {
        Self { optimizer, ..self }
    }

    /// Takes one step of Adam, waits for the device, and returns the loss before the step.
    pub fn step(&mut self, batch: &Batch) -> Result<f32> {
        let (found, lookups) = self.parameters.look_up(&batch.lookups)?;
        let loss = batch.loss(&self.parameters.network, &found, self.dropout)?;
        let gradients = self.penalised(loss.clone(), found, 1.0).backward();
        self.descend_table(lookups, &gradients)?;
        self.descend(GradientsParams::from_grads(gradients, &self.parameters.network));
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
        let (mut jobs, mut found, mut lookups) = (Vec::new(), Vec::new(), Vec::new());
        for (parcel, seed) in parcels {
            let (rows, tickets) = self.parameters.look_up(&parcel.lookups)?;
            jobs.push(Job {
                parcel,
                embeddings: rows.iter().map(Tensor::try_to_data).collect::<Result<_, _>>()?,
                seed,
            });
            found.extend(rows);
            lookups.extend(tickets);
        }
        let (share, replica) =
            (1.0 / jobs.len() as f64, workers.replica(&self.parameters.network, self.architecture, self.dropout)?);
        let mut summed = HostGradients::of(jobs, replica, self.dropout, workers)?;
        let loss = check_loss(summed.loss, self.steps + 1)?;
        // This sum has the gradients that the servers found.
        let term = |(rows, gradient): (&Tensor<2>, Vec<f32>)| {
            (rows.clone() * Tensor::from_data(TensorData::new(gradient, rows.shape()), &self.device)).sum()
        };
        if let Some(sum) = found.iter().zip(summed.embeddings.drain(..)).map(term).reduce(Tensor::add) {
            self.descend_table(lookups, &self.penalised(sum, found, share).backward())?;
        }
        let (network, gradients) = summed.apply(std::mem::take(&mut self.parameters.network));
        self.parameters.network = network;
        self.descend(gradients);
        Ok(loss)
    }

    fn penalised(&self, loss: Tensor<1>, found: Vec<Tensor<2>>, share: f64) -> Tensor<1> {
        let squares = found.into_iter().filter(|_| self.penalty > 0.0).map(|rows| (rows.clone() * rows).sum());
        squares.fold(loss, |loss, squares| loss + squares * (self.penalty * share))
    }

    fn descend_table(&mut self, lookups: Vec<Lookup>, gradients: &Gradients) -> Result<()> {
        let rows = lookups.into_iter().map(|lookup| lookup.gradient(gradients)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.parameters.table.as_mut().map_or(Ok(()), |table| self.sparse.step(self.learning_rate, table, rows))?)
    }

    fn descend(&mut self, gradients: GradientsParams) {
        // A clone would keep the parameters from being updated in place.
        let network = std::mem::take(&mut self.parameters.network);
        self.parameters.network = self.optimizer.step(self.learning_rate, network, gradients);
        self.steps += 1;
        self.average.iter_mut().for_each(|average| average.add(&self.parameters.network, self.steps));
    }

    /// The parameters to validate, without autodiff.
    pub(super) fn snapshot(&self) -> Result<Parameters> {
        self.average
            .as_ref()
            .map_or_else(|| self.latest(), |Average(network)| Ok(Parameters { network: network.clone(), table: None }))
    }

    fn latest(&self) -> Result<Parameters> {
        let Parameters { network, table } = self.parameters.valid();
        // The next step is meant to copy the table, and a clone of the module would make it warn of that.
        let apart = |table: SparseEmbedding| {
            let [rows, width] = table.weight.dims();
            let mut apart = SparseEmbeddingConfig::new(rows, width).init(&table.weight.lazy_device())?;
            apart.weight = table.weight;
            anyhow::Ok(apart)
        };
        Ok(Parameters { network, table: table.map(apart).transpose()? })
    }

    /// The weights, the state of each optimizer, and the average.
    pub(super) fn pause(&self) -> Result<[Vec<u8>; 4]> {
        let sparse = self.parameters.table.as_ref().map(|_| self.sparse.to_bytes()).transpose()?;
        Ok([
            self.latest()?.weights()?,
            self.optimizer.into_bytes()?.to_vec(),
            sparse.map_or_else(Vec::new, |it| it.to_vec()),
            self.average.as_ref().map_or(Ok(Vec::new()), |Average(network)| network.weights())?,
        ])
    }

    /// Brings a fresh trainer to where one with the same start was paused, after so many `steps`.
    pub(super) fn resume(mut self, [weights, states @ .., average]: [Vec<u8>; 4], steps: usize) -> Result<Self> {
        let average = self.average.map(|Average(network)| network.with_weights(average).map(Average)).transpose()?;
        let ([state, sparse], Parameters { network, table }) =
            (states.map(Bytes::from_bytes_vec), self.parameters.with_weights(weights)?);
        let network = restore_ids(network, state.clone())?;
        drop(self.optimizer);
        let optimizer = optimizer(&network, self.architecture)?.from_bytes(state)?;
        let table = table
            .map(|table| self.sparse.load_bytes(sparse.clone()).and_then(|()| restore_ids(table, sparse)))
            .transpose()?;
        Ok(Self { parameters: Parameters { network, table }, average, optimizer, steps, ..self })
    }

    /// Moves a freshly seeded generator on to where it is after the steps so far, since Burn cannot save one.
    pub(super) fn redraw_masks(&self) -> Result<()> {
        // A mask takes the same few numbers whatever its size.
        let one = Tensor::<1>::ones([1], &self.device.clone().without_autodiff());
        (0..self.steps * self.parameters.network.masks())
            .try_for_each(|_| Ok(dropout(one.clone(), self.dropout).map(drop)?))
    }
}

fn check_loss(loss: f32, step: usize) -> Result<f32> {
    ensure!(loss.is_finite(), "training diverged: the loss is {loss} in step {step}. Try a lower `learning_rate`");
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
