//! Trains a node classifier with the settings of Kipf and Welling (2017).

mod inputs;
mod model;
mod trainer;

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_data::NodeDataset;

pub(crate) use inputs::Inputs;
use model::Gcn;
use trainer::Trainer;

const DROPOUT: f64 = 0.5;

/// The outcome of training one model.
pub(crate) struct Run {
    pub test_accuracy: f64,
    /// The epoch, from 1, whose model was tested.
    pub epoch: usize,
    pub step_times: Vec<Duration>,
}

/// Trains a fresh model, and tests it as it was at its first best validation epoch, or at the
/// last epoch if there is no validation set. `on_epoch` is given each epoch's loss.
pub(crate) fn run(inputs: &Inputs, epochs: NonZeroUsize, seed: u64, mut on_epoch: impl FnMut(f32)) -> Result<Run> {
    let data = inputs.data;
    let mut trainer = Trainer::new(Gcn::seeded(data, seed, &inputs.device), inputs, DROPOUT);
    let mut step_times = Vec::new();
    let mut best: Option<Validated> = None;
    for epoch in 1..=epochs.get() {
        let start = Instant::now();
        let loss = trainer.step()?;
        step_times.push(start.elapsed());
        if !data.validation.is_empty() {
            let predictions = trainer.predict()?;
            let accuracy = accuracy(data, &data.validation, &predictions);
            if best.as_ref().is_none_or(|best| accuracy > best.accuracy) {
                best = Some(Validated { epoch, accuracy, predictions });
            }
        }
        on_epoch(loss);
    }
    let (epoch, predictions) = match best {
        Some(best) => (best.epoch, best.predictions),
        None => (epochs.get(), trainer.predict()?),
    };
    Ok(Run { test_accuracy: accuracy(data, &data.test, &predictions), epoch, step_times })
}

/// The training loss of each epoch, without dropout and from weights that a formula gives.
///
/// No random generator takes part, so every backend should follow the same curve. `device` may be
/// with or without autodiff.
///
/// # Errors
///
/// A device that fails, or a loss that is not finite.
pub fn loss_curve(data: &NodeDataset, device: &Device, epochs: usize) -> Result<Vec<f32>> {
    let inputs = Inputs::new(data, device)?;
    let mut trainer = Trainer::new(Gcn::by_formula(data, &inputs.device), &inputs, 0.0);
    (0..epochs).map(|_| trainer.step()).collect()
}

struct Validated {
    epoch: usize,
    accuracy: f64,
    predictions: Vec<u32>,
}

fn accuracy(data: &NodeDataset, nodes: &[u32], predictions: &[u32]) -> f64 {
    let right = nodes.iter().filter(|&&node| data.labels[node as usize] == Some(predictions[node as usize]));
    right.count() as f64 / nodes.len() as f64
}
