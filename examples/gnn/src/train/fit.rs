//! The epochs of one model.

use std::time::Instant;

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::evaluate::HeldOut;
use super::{Measure, Scores, Settings, Trainer};
use crate::examples::{Batch, Examples};
use crate::model::{Level, Network, Start, Task};

/// A model of graphs halves its learning rate after this many steps: the 50 epochs of 50 steps
/// that GIN was published with.
const HALVING_STEPS: usize = 2500;

/// How to train one model.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub examples: &'a Examples,
    pub train: &'a [u32],
    pub validation: &'a [u32],
    pub settings: Settings,
    pub measure: Measure,
    pub seed: u64,
    pub epochs: usize,
    /// Stop after this many epochs without a better validation score.
    pub patience: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over the epoch's steps, with dropout.
    pub loss: f64,
    pub validation: Option<Scores>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// From 1: that of the best validation score, or the last if there is no validation set.
    pub best_epoch: usize,
    pub curve: Vec<Epoch>,
    pub step_ms: Vec<f32>,
}

/// A model between two epochs.
#[derive(Serialize, Deserialize)]
pub struct Paused {
    history: History,
    /// The best weights, the latest, and the optimizer's state.
    #[serde(skip)]
    pub bytes: [Vec<u8>; 3],
}

pub struct Fit<'a> {
    recipe: Recipe<'a>,
    trainer: Trainer,
    validation: HeldOut<'a>,
    /// The one batch of every epoch, where there is such.
    all_nodes: Option<Batch>,
    order: Vec<u32>,
    generator: StdRng,
    /// As it was at the best epoch.
    pub best: Network,
    pub history: History,
}

impl History {
    pub fn validation(&self) -> Option<Scores> {
        self.curve.get(self.best_epoch.checked_sub(1)?)?.validation
    }
}

impl<'a> Fit<'a> {
    pub fn new(recipe: Recipe<'a>) -> Result<Self> {
        let Recipe { examples, train, settings, seed, .. } = recipe;
        let trainer = Trainer::new(examples, &settings, Start::Seed(seed))?;
        let is_constant = examples.level() == Level::Nodes && examples.task() != Task::Link;
        Ok(Self {
            recipe,
            validation: HeldOut::new(examples, recipe.validation)?,
            all_nodes: is_constant.then(|| examples.batch(train)).transpose()?,
            order: train.to_vec(),
            generator: StdRng::seed_from_u64(seed),
            best: trainer.snapshot(),
            trainer,
            history: History::default(),
        })
    }

    pub fn pause(&self) -> Result<Paused> {
        let [weights, state] = self.trainer.pause()?;
        Ok(Paused { history: self.history.clone(), bytes: [self.best.weights()?, weights, state] })
    }

    /// Brings a fresh fit to where one of the same recipe was paused.
    pub fn resume(mut self, Paused { history, bytes: [best, weights, state] }: Paused) -> Result<Self> {
        if self.recipe.examples.level() == Level::Graphs {
            history.curve.iter().for_each(|_| self.order.shuffle(&mut self.generator));
        }
        let trainer = self.trainer.resume([weights, state], history.step_ms.len(), self.recipe.examples)?;
        Ok(Self { trainer, best: self.best.with_weights(best)?, history, ..self })
    }

    pub fn is_done(&self) -> bool {
        let epochs = self.history.curve.len();
        epochs >= self.recipe.epochs || epochs - self.history.best_epoch >= self.recipe.patience
    }

    /// Returns the loss.
    pub fn epoch(&mut self) -> Result<f64> {
        let (Recipe { examples, train, settings, measure, seed, .. }, epoch) =
            (self.recipe, self.history.curve.len() + 1);
        let (trainer, times) = (&mut self.trainer, &mut self.history.step_ms);
        let loss = match (&self.all_nodes, examples.level()) {
            (Some(batch), _) => timed(times, || trainer.step(batch))?,
            (None, Level::Nodes) => timed(times, || trainer.step(&examples.hidden_links(seed, epoch)?))?,
            (None, Level::Graphs) => {
                trainer.learning_rate = settings.learning_rate * 0.5f64.powf((times.len() / HALVING_STEPS) as f64);
                self.order.shuffle(&mut self.generator);
                let step = |graphs: &[u32]| {
                    let loss = timed(times, || trainer.step(&examples.batch(graphs)?))?;
                    Ok(loss * graphs.len() as f64 / train.len() as f64)
                };
                self.order.chunks(settings.batch_size.get()).map(step).sum::<Result<_>>()?
            }
        };
        let network = self.trainer.snapshot();
        let validation = self.validation.score(&network)?;
        if validation.zip(self.history.validation()).is_none_or(|(scores, best)| measure.prefers(&scores, &best)) {
            (self.best, self.history.best_epoch) = (network, epoch);
        }
        self.history.curve.push(Epoch { loss, validation });
        Ok(loss)
    }
}

fn timed(milliseconds: &mut Vec<f32>, step: impl FnOnce() -> Result<f32>) -> Result<f64> {
    let start = Instant::now();
    let loss = step()?;
    milliseconds.push(start.elapsed().as_secs_f32() * 1e3);
    Ok(loss.into())
}
