//! Several runs and folds.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use burn_scatter_data::Split;
use serde::{Deserialize, Serialize};

use super::evaluate::HeldOut;
use super::fit::{Fit, History, Paused, Recipe};
use super::{Checkpoint, Choices, Measure, Scores, Workers};
use crate::data::{Data, Trial};
use crate::model::{Model, Task};
use crate::saved::{Description, SavedModel};
use crate::session::Mark;

/// With the data, all that decides the outcome.
#[derive(Clone, Serialize)]
pub struct Plan {
    pub model: Model,
    pub task: Task,
    #[serde(flatten)]
    pub choices: Choices,
    pub fanout: Option<Vec<usize>>,
    pub balance: bool,
    pub folds: Option<usize>,
    /// That of the first run.
    pub seed: u64,
    pub runs: NonZeroUsize,
    pub epochs: NonZeroUsize,
    pub patience: NonZeroUsize,
}

/// The outcome of training one model on one split.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub seed: u64,
    /// From 1.
    pub fold: Option<usize>,
    /// What chose the epoch.
    pub measure: Measure,
    pub history: History,
    pub test: Option<Scores>,
    /// The trivial predictor's scores on the test set.
    pub baseline: Option<Scores>,
    /// How far luck takes the measure from that predictor's.
    pub chance: Option<f64>,
    /// In cross-validation of a classifier: each epoch's accuracy on the fold, of a second model that trains on all
    /// other folds.
    pub fold_accuracies: Vec<f64>,
}

pub enum Progress {
    /// Of an epoch, or of a pass of inference.
    Batch {
        done: usize,
        of: usize,
    },
    Epoch {
        loss: f64,
    },
    /// Early stopping left out this many epochs, or an earlier process ran them.
    Skipped(usize),
    Finished(Box<Run>),
    Warning(String),
    Mark(Mark),
}

/// What the runs so far have come to.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub runs: Vec<Run>,
    /// The position of the run with the best validation score, or of the first if there is none.
    pub kept: usize,
    /// The model of that run, if it is wanted.
    pub model: Option<SavedModel>,
}

pub struct Experiment<'a> {
    pub plan: Plan,
    pub data: Data,
    pub workers: &'a Workers<'a>,
    pub wants_model: bool,
    pub checkpoint: Option<Checkpoint>,
}

impl Plan {
    pub fn models_in_split(&self) -> usize {
        if self.folds.is_some() && self.task == Task::Classify { 2 } else { 1 }
    }
}

impl Experiment<'_> {
    pub fn run(mut self) -> Result<Outcome> {
        let (mut outcome, mut paused) = self.checkpoint.as_mut().map(Checkpoint::take_saved).unwrap_or_default();
        let Plan { folds, seed, runs, epochs, .. } = self.plan;
        let Workers { device, report, .. } = *self.workers;
        let (mut at, mut trial) = (0, None);
        for seed in (0..runs.get() as u64).map(|run| seed.wrapping_add(run)) {
            for (fold, split) in (1..).zip(self.data.splits(seed, folds)?) {
                let is_whole = |run: &Run| self.plan.models_in_split() == 1 || !run.fold_accuracies.is_empty();
                if outcome.runs.get(at).is_some_and(is_whole) {
                    report(Progress::Skipped(epochs.get().saturating_mul(self.plan.models_in_split())));
                } else {
                    let is_last = at + 1 == runs.get().saturating_mul(folds.unwrap_or(1));
                    let next = self.data.trial(trial.take(), is_last, (split, seed), &self.plan, device)?;
                    self.train(at, seed, folds.and(Some(fold)), trial.insert(next), &mut outcome, &mut paused)?;
                }
                report(Progress::Finished(Box::new(outcome.runs[at].clone())));
                at += 1;
            }
        }
        self.checkpoint.iter().for_each(|checkpoint| checkpoint.write_or_warn(&outcome, None, report));
        Ok(outcome)
    }

    /// Takes the first steps of the first run and reads no result, as a machine that only plans needs.
    pub fn rehearse(mut self) -> Result<()> {
        let Plan { folds, seed, choices, balance, .. } = self.plan;
        let split = self.data.splits(seed, folds)?.into_iter().next().context("there is no split")?;
        let Trial { examples, split, .. } =
            &self.data.trial(None, true, (split, seed), &self.plan, self.workers.device)?;
        let (Split { train, validation, .. }, settings) = (split, choices.settings(examples));
        let (measure, workers) = (Measure::suiting(examples, train, balance), self.workers);
        Fit::new(Recipe { examples, workers, train, validation, settings, measure, seed, epochs: 1, patience: 1 })?
            .rehearse()
    }

    /// Makes the run `at` this position, or what is missing of it.
    fn train(
        &mut self,
        at: usize,
        seed: u64,
        fold: Option<usize>,
        Trial { examples, split, preparation }: &Trial,
        outcome: &mut Outcome,
        paused: &mut Option<Paused>,
    ) -> Result<()> {
        let Plan { choices, balance, epochs, patience, .. } = self.plan;
        let (Split { train, validation, test, .. }, settings) = (split, choices.settings(examples));
        // Runs are compared, so all have the measure of the first.
        let measure =
            outcome.runs.first().map_or_else(|| Measure::suiting(examples, train, balance), |run| run.measure);
        let (epochs, patience, workers, architecture) =
            (epochs.get(), patience.get(), self.workers, settings.architecture(examples));
        let recipe = Recipe { examples, workers, train, validation, settings, measure, seed, epochs, patience };

        if at == outcome.runs.len() {
            let Fit { best, history, .. } = self.fit(recipe, paused.take(), outcome)?;
            let is_best = |kept: &Run| {
                history.validation().zip(kept.history.validation()).is_some_and(|(a, b)| measure.prefers(&a, &b))
            };
            if outcome.runs.get(outcome.kept).is_none_or(is_best) {
                let description = Description {
                    architecture,
                    sampled: examples.sampled().is_some(),
                    class_names: self.data.class_names().to_vec(),
                    label_scale: examples.targets.scale(),
                    preparation: preparation.clone(),
                };
                let weights = self.wants_model.then(|| best.weights()).transpose()?;
                (outcome.kept, outcome.model) = (at, weights.map(|weights| SavedModel { description, weights }));
            }
            let held_out = HeldOut::new(examples, test)?;
            let baseline = held_out.trivial_score(train);
            let chance = baseline.and_then(|baseline| measure.chance(&baseline, &examples.targets, test));
            let test = held_out.score(&best, architecture, workers)?;
            outcome.runs.push(Run {
                seed,
                fold,
                measure,
                history,
                test,
                baseline,
                chance,
                fold_accuracies: Vec::new(),
            });
        } else {
            (workers.report)(Progress::Skipped(epochs));
        }
        if self.plan.models_in_split() == 2 {
            // The protocol of the paper on GIN has no validation set, and watches the fold itself.
            let train = &[train.as_slice(), validation].concat();
            let watched =
                self.fit(Recipe { train, validation: test, patience: usize::MAX, ..recipe }, paused.take(), outcome)?;
            outcome.runs[at]
                .fold_accuracies
                .extend(watched.history.curve.iter().filter_map(|epoch| epoch.validation?.accuracy));
        }
        Ok(())
    }

    fn fit<'a>(&mut self, recipe: Recipe<'a>, paused: Option<Paused>, outcome: &Outcome) -> Result<Fit<'a>> {
        let mut fit = paused.into_iter().try_fold(Fit::new(recipe)?, Fit::resume)?;
        let Workers { team, report, .. } = recipe.workers;
        report(Progress::Skipped(fit.history.curve.len()));
        while !fit.is_done() {
            let progress = fit.advance();
            // A team's network is in this process, and so outlives the servers.
            if let (Err(_), Some(_), Some(checkpoint)) = (&progress, team, &self.checkpoint) {
                checkpoint.write_or_warn(outcome, Some(&fit.pause()?), report);
            }
            report(progress?);
            self.checkpoint.iter_mut().try_for_each(|checkpoint| checkpoint.offer(outcome, &fit, report))?;
        }
        report(Progress::Skipped(recipe.epochs - fit.history.curve.len()));
        Ok(fit)
    }
}
