//! The epochs of one model.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::evaluate::{HeldOut, Score};
use super::{Settings, Trainer};
use crate::examples::Examples;
use crate::model::{Classifier, Level, Start};

/// A classifier of graphs halves its learning rate after this many steps: the 50 epochs of 50 steps
/// that GIN was published with.
const HALVING_STEPS: usize = 2500;

/// How to train one model.
#[derive(Clone, Copy)]
pub struct Fit<'a> {
    pub examples: &'a Examples,
    pub settings: Settings,
    pub seed: u64,
    pub epochs: NonZeroUsize,
    /// Stop after this many epochs without a better validation score.
    pub patience: NonZeroUsize,
}

#[derive(Clone, Copy)]
pub struct Epoch {
    /// The mean over the epoch's steps, with dropout.
    pub loss: f64,
    pub validation: Option<Score>,
}

pub struct Fitted {
    /// As it was at `best_epoch`.
    pub classifier: Classifier,
    /// From 1: that of the best validation score, or the last if there is no validation set.
    pub best_epoch: usize,
    pub curve: Vec<Epoch>,
    pub step_times: Vec<Duration>,
}

impl Fitted {
    pub fn validation(&self) -> Option<Score> {
        self.curve[self.best_epoch - 1].validation
    }
}

impl Fit<'_> {
    /// `on_epoch` is given each epoch's loss.
    pub fn run(&self, train: &[u32], validation: &[u32], mut on_epoch: impl FnMut(f64)) -> Result<Fitted> {
        let Self { examples, settings, seed, .. } = *self;
        let mut trainer = Trainer::new(examples, &settings, Start::Seed(seed))?;
        let validation = HeldOut::new(examples, validation)?;
        let all_nodes = (examples.level() == Level::Nodes).then(|| examples.batch(train)).transpose()?;
        let (mut order, mut generator) = (train.to_vec(), StdRng::seed_from_u64(seed));
        let mut fitted = Fitted { classifier: trainer.snapshot(), best_epoch: 1, curve: vec![], step_times: vec![] };

        for epoch in 1..=self.epochs.get() {
            let loss = if let Some(batch) = &all_nodes {
                timed(&mut fitted.step_times, || trainer.step(batch))?
            } else {
                trainer.learning_rate =
                    settings.learning_rate * 0.5f64.powf((fitted.step_times.len() / HALVING_STEPS) as f64);
                order.shuffle(&mut generator);
                let step = |graphs: &[u32]| {
                    let loss = timed(&mut fitted.step_times, || trainer.step(&examples.batch(graphs)?))?;
                    Ok(loss * graphs.len() as f64 / train.len() as f64)
                };
                order.chunks(settings.batch_size.get()).map(step).sum::<Result<_>>()?
            };
            let classifier = trainer.snapshot();
            let score = validation.score(&classifier)?;
            fitted.curve.push(Epoch { loss, validation: score });
            if epoch == 1 || score.zip(fitted.validation()).is_none_or(|(score, best)| score.beats(&best)) {
                (fitted.classifier, fitted.best_epoch) = (classifier, epoch);
            }
            on_epoch(loss);
            if epoch - fitted.best_epoch >= self.patience.get() {
                break;
            }
        }
        Ok(fitted)
    }
}

fn timed(times: &mut Vec<Duration>, step: impl FnOnce() -> Result<f32>) -> Result<f64> {
    let start = Instant::now();
    let loss = step()?;
    times.push(start.elapsed());
    Ok(loss.into())
}
