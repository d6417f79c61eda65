//! Several runs and folds.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, bail};
use burn::tensor::Device;
use burn_scatter_data::{Labels, Split};

use super::Settings;
use super::checkpoint::{Checkpoint, Outcome};
use super::epochs::{Fit, Paused, Recipe};
use super::evaluate::HeldOut;
use crate::data::{Trial, check_graph, check_labels, drop_weights};
use crate::stored::Description;
use crate::{Config, Data, Measure, Model, Progress, Run, SavedModel, Task, Workers};

/// Trains as `config` says, and returns the scores and the best model.
///
/// # Errors
///
/// Those of [`Experiment::new`] and [`Experiment::run`].
pub fn fit(data: impl Into<Data>, config: &Config, device: &Device) -> Result<Fitted> {
    Experiment::new(data, config.clone())?.run(&Workers { device, team: None, report: &drop })
}

/// What training came to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// Each run, or each fold of each run.
    pub runs: Vec<Run>,
    /// The position of the run with the best validation score, or of the first if there is none.
    pub kept: usize,
    /// The model of that run, as of its best epoch.
    pub model: SavedModel,
    /// What was ignored or will not be learnt, as messages to show to the user.
    pub warnings: Vec<String>,
}

/// Training that was checked and has not yet begun.
pub struct Experiment {
    config: Config,
    data: Data,
    checkpoint: Option<Checkpoint>,
    warnings: Vec<String>,
}

impl Experiment {
    /// Checks the settings and the data, which takes no device.
    ///
    /// # Errors
    ///
    /// A setting out of range or not for this data, a graph that is not plain, or labels that do not fit the task.
    pub fn new(data: impl Into<Data>, config: Config) -> Result<Self> {
        let (mut data, mut warnings, model) = (data.into(), Vec::new(), config.model);
        config.check(data.set.node_offsets.is_some())?;
        check_graph(&data.set, &mut warnings)?;
        match (config.task, &data.set.labels) {
            (Task::Link, _) => (data.set.labels, data.set.splits) = (Labels::None, Vec::new()),
            (Task::Classify, Labels::Classes { .. }) | (Task::Regress, Labels::Numbers(_)) => {
                check_labels(&data.set, &mut warnings)?
            }
            (Task::Classify, _) => bail!("`task` classify needs classes as labels"),
            (Task::Regress, _) => bail!("`task` regress needs numbers as labels"),
        }
        if model != Model::Gcn {
            drop_weights(&mut data.set.graph, "only `model` gcn uses them", &mut warnings);
        }
        if data.set.graph.edges().features().is_some() && !model.takes_edge_features() {
            warnings
                .push("the edge features are ignored: only `model` gatv2, transformer, gine and pna use them".into());
        }
        if model.counts_edges() && config.fanout.iter().flatten().any(|&fanout| fanout != Config::ALL) {
            let text = "this model counts a node's edges, of which training sees some and prediction all";
            warnings.push(format!("{text}. Prefer one that takes their mean"));
        }
        Ok(Self { config, data, checkpoint: None, warnings })
    }

    /// Keeps the state of training in this file, and resumes from it if it is there. Once `stop` is set, training
    /// finishes its step, writes the file and fails with [`Interrupted`](crate::Interrupted).
    ///
    /// # Errors
    ///
    /// A place that cannot be written to, or a file that is damaged or that other data or settings wrote.
    pub fn with_checkpoint(self, path: impl AsRef<Path>, stop: Arc<AtomicBool>) -> Result<Self> {
        Ok(Self { checkpoint: Some(Checkpoint::open(path.as_ref(), &self.config, &self.data, stop)?), ..self })
    }

    /// Whether a checkpoint holds earlier training.
    pub fn resumes(&self) -> bool {
        self.checkpoint.as_ref().is_some_and(Checkpoint::resumes)
    }

    /// What is ignored or will not be learnt, as messages to show to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Trains every run and fold.
    ///
    /// # Errors
    ///
    /// A device that fails, a loss that is not finite, or nothing to train on.
    pub fn run(mut self, workers: &Workers) -> Result<Fitted> {
        let (mut outcome, mut paused) = self.checkpoint.as_mut().map(Checkpoint::take_saved).unwrap_or_default();
        let (Config { folds, seed, runs, epochs, .. }, Workers { device, report, .. }) = (self.config.clone(), workers);
        let (mut at, mut trial) = (0, None);
        for seed in (0..runs as u64).map(|run| seed.wrapping_add(run)) {
            for (fold, split) in (1..).zip(self.data.splits(seed, folds)?) {
                let is_whole = |run: &Run| self.config.models_in_split() == 1 || !run.fold_accuracies.is_empty();
                if outcome.runs.get(at).is_some_and(is_whole) {
                    report(Progress::Skipped(epochs.saturating_mul(self.config.models_in_split())));
                } else {
                    let is_last = at + 1 == runs.saturating_mul(folds.unwrap_or(1));
                    let next = self.data.trial(trial.take(), is_last, (split, seed), &self.config, device)?;
                    self.train(
                        (at, seed, folds.and(Some(fold))),
                        trial.insert(next),
                        workers,
                        &mut outcome,
                        &mut paused,
                    )?;
                }
                report(Progress::Finished(Box::new(outcome.runs[at].clone())));
                at += 1;
            }
        }
        self.checkpoint.iter().for_each(|checkpoint| checkpoint.write_or_warn(&outcome, None, report));
        let model = outcome.model.context("the checkpoint holds no model")?;
        Ok(Fitted { runs: outcome.runs, kept: outcome.kept, model, warnings: self.warnings })
    }

    /// Takes the first steps of the first run and reads no result, as a machine that only plans needs.
    #[doc(hidden)]
    pub fn rehearse(mut self, workers: &Workers) -> Result<()> {
        let Config { folds, seed, balance, .. } = self.config;
        let split = self.data.splits(seed, folds)?.into_iter().next().context("there is no split")?;
        let Trial { examples, split, .. } =
            &self.data.trial(None, true, (split, seed), &self.config, workers.device)?;
        let (Split { train, validation, .. }, settings) = (split, Settings::new(&self.config, examples));
        let measure = Measure::suiting(examples, train, balance);
        Fit::new(Recipe { examples, workers, train, validation, settings, measure, seed, epochs: 1, patience: 1 })?
            .rehearse()
    }

    /// Makes the run `at` this position, or what is missing of it.
    fn train(
        &mut self,
        (at, seed, fold): (usize, u64, Option<usize>),
        Trial { examples, split, preparation }: &Trial,
        workers: &Workers,
        outcome: &mut Outcome,
        paused: &mut Option<Paused>,
    ) -> Result<()> {
        let Config { balance, epochs, patience, .. } = self.config;
        let (Split { train, validation, test, .. }, settings) = (split, Settings::new(&self.config, examples));
        // Runs are compared, so all have the measure of the first.
        let measure =
            outcome.runs.first().map_or_else(|| Measure::suiting(examples, train, balance), |run| run.measure);
        let architecture = settings.architecture(examples);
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
                    class_names: self.data.set.labels.class_names().to_vec(),
                    label_scale: examples.targets.scale(),
                    preparation: preparation.clone(),
                };
                let model = SavedModel { description: description.into(), weights: best.weights()? };
                (outcome.kept, outcome.model) = (at, Some(model));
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
        if self.config.models_in_split() == 2 {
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
