//! Several runs and folds.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use burn_scatter_data::Split;

use super::evaluate::HeldOut;
use super::fit::{Fit, Fitted};
use super::{Epoch, Settings};
use crate::examples::Examples;
use crate::model::Classifier;

/// Where the sets for training, validation and testing come from.
pub enum Splitting {
    Given(Split),
    /// Drawn from each run's seed.
    Stratified,
    /// Cross-validation, with folds drawn from each run's seed.
    Folds(usize),
}

pub struct Experiment<'a> {
    pub examples: &'a Examples,
    pub settings: Settings,
    pub splitting: Splitting,
    pub first_seed: u64,
    pub runs: NonZeroUsize,
    pub epochs: NonZeroUsize,
    pub patience: NonZeroUsize,
}

/// The outcome of training one model on one split.
#[derive(Clone)]
pub struct Run {
    pub seed: u64,
    /// From 1.
    pub fold: Option<usize>,
    /// The epoch, from 1, whose model was tested.
    pub epoch: usize,
    pub validation_accuracy: Option<f64>,
    pub test_accuracy: Option<f64>,
    pub curve: Vec<Epoch>,
    pub step_times: Vec<Duration>,
    /// In cross-validation: each epoch's accuracy on the fold, of a second model that trains on all other folds.
    pub fold_accuracies: Vec<f64>,
}

pub enum Progress {
    Epoch {
        loss: f64,
    },
    /// Early stopping left out this many epochs.
    Skipped(usize),
    Finished(Box<Run>),
}

pub struct Outcome {
    pub runs: Vec<Run>,
    /// The position of the run with the best validation score, or of the first if there is none.
    pub kept: usize,
}

impl Experiment<'_> {
    /// Also returns the classifier of the run that is kept.
    pub fn run(&self, report: impl Fn(Progress)) -> Result<(Outcome, Classifier)> {
        let mut runs = Vec::new();
        let mut kept: Option<(usize, Fitted)> = None;
        for seed in (0..self.runs.get() as u64).map(|run| self.first_seed.wrapping_add(run)) {
            for (fold, split) in self.splits(seed)? {
                let (run, fitted) = self.train(seed, fold, &split, &report)?;
                let beats =
                    |best: &Fitted| fitted.validation().zip(best.validation()).is_some_and(|(a, b)| a.beats(&b));
                if kept.as_ref().is_none_or(|(_, best)| beats(best)) {
                    kept = Some((runs.len(), fitted));
                }
                report(Progress::Finished(Box::new(run.clone())));
                runs.push(run);
            }
        }
        let (kept, fitted) = kept.context("there was nothing to train")?;
        Ok((Outcome { runs, kept }, fitted.classifier))
    }

    fn splits(&self, seed: u64) -> Result<Vec<(Option<usize>, Split)>> {
        let labels = &self.examples.labels;
        Ok(match &self.splitting {
            Splitting::Given(split) => vec![(None, split.clone())],
            Splitting::Stratified => vec![(None, Split::stratified(labels, seed))],
            Splitting::Folds(folds) => (1..).map(Some).zip(Split::folds(labels, *folds, seed)?).collect(),
        })
    }

    fn train(
        &self,
        seed: u64,
        fold: Option<usize>,
        split: &Split,
        report: &impl Fn(Progress),
    ) -> Result<(Run, Fitted)> {
        ensure!(!split.train.is_empty(), "there is nothing with a label to train on");
        let Self { examples, settings, epochs, patience, .. } = *self;
        let fit = Fit { examples, settings, seed, epochs, patience };
        let on_epoch = |loss| report(Progress::Epoch { loss });
        let fitted = fit.run(&split.train, &split.validation, on_epoch)?;
        report(Progress::Skipped(epochs.get() - fitted.curve.len()));

        let mut fold_accuracies = Vec::new();
        if fold.is_some() {
            // The protocol of the paper on GIN has no validation set, and watches the fold itself.
            let other_folds = [split.train.as_slice(), &split.validation].concat();
            let watched = Fit { patience: NonZeroUsize::MAX, ..fit }.run(&other_folds, &split.test, on_epoch)?;
            fold_accuracies.extend(watched.curve.iter().filter_map(|epoch| Some(epoch.validation?.accuracy)));
        }
        let run = Run {
            seed,
            fold,
            epoch: fitted.best_epoch,
            validation_accuracy: fitted.validation().map(|score| score.accuracy),
            test_accuracy: HeldOut::new(examples, &split.test)?.score(&fitted.classifier)?.map(|score| score.accuracy),
            curve: fitted.curve.clone(),
            step_times: fitted.step_times.clone(),
            fold_accuracies,
        };
        Ok((run, fitted))
    }
}
