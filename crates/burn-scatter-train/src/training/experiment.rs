//! Several runs and folds.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::Split;

use super::checkpoint::{Checkpoint, Kept, Outcome, is_early_checkpoint};
use super::description::describe;
use super::epochs::{Fit, Paused, Recipe};
use super::evaluate::HeldOut;
use super::{Settings, admission, baselines, database, memory};
use crate::data::{Trial, check_graph, drop_weights};
use crate::workers::Workers;
use crate::{Config, Data, Measure, Progress, Run, SavedModel, Team};

/// Trains a model, and returns each run's scores and the best model. For more control, use an [`Experiment`].
///
/// `data` is a `Dataset`, a database that has been read, or a [`Data`]. To train on a graph of your own, call
/// `Dataset::from(graph)` and set its `labels`. Then:
///
/// - Without `splits`, each run draws its own split.
/// - Features are scaled for you. Scaling happens in main memory, so a memory-mapped table is read in full.
/// - If the graph has no features, the model identifies each node by its position.
/// - The graph counts as undirected if each edge is listed as often as its reverse.
/// - If the edges have times, links and labelled edges are split by time.
///
/// # Errors
///
/// Fails as [`Experiment::new`] and [`Experiment::run`] do.
pub fn fit(data: impl Into<Data>, config: &Config, device: &Device) -> Result<Fitted> {
    Experiment::new(data, config.clone())?.run(device, &drop)
}

/// The result of training.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// Each run, or each fold of each run.
    pub runs: Vec<Run>,
    /// The position in `runs` of the run with the best validation score. Without a validation set, it is the first run.
    pub kept: usize,
    /// The model of that run, as of its best epoch.
    pub model: SavedModel,
    /// What was ignored or will not be learnt, as messages to show to the user.
    pub warnings: Vec<String>,
}

/// Checked settings and data, ready for training.
///
/// Unlike [`fit`], an experiment can [check its memory use](Self::check_memory), [stop and
/// resume](Self::with_checkpoint), [use several servers](Self::with_team) and [report its progress](Self::run).
pub struct Experiment {
    config: Config,
    data: Data,
    team: Option<Team>,
    checkpoint: Option<Checkpoint>,
    outcome: Outcome,
    /// The model that a checkpoint holds in mid-training.
    paused: Option<Paused>,
    warnings: Vec<String>,
}

impl Experiment {
    /// Checks the settings and the data. This needs no device, so you can call it before you open one.
    ///
    /// # Errors
    ///
    /// Fails if a setting is out of range or does not apply to this data, or if the labels do not suit the task. Unless
    /// the data is a database, it also fails if the graph has more than one edge set or more than two node sets.
    pub fn new(data: impl Into<Data>, mut config: Config) -> Result<Self> {
        let (mut data, mut warnings) = (data.into(), Vec::new());
        check_graph(&data.set)?;
        if let Some(rows) = &data.set.rows {
            database::choose(&mut config, &data, rows)?;
            admission::check_task(config.task, &mut data, &mut warnings)?;
        } else {
            admission::admit(&mut config, &mut data, &mut warnings)?;
        }
        Ok(Self { config, data, team: None, checkpoint: None, outcome: Outcome::default(), paused: None, warnings })
    }

    /// The settings, including the model and extras that were chosen from the data if `model` was `None`.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Checks that the estimated use of main memory is at most `bytes`.
    ///
    /// Set `on_host` if the device computes in main memory, as Flex does. The memory of a training step then counts
    /// too. Call this after [`with_checkpoint`](Self::with_checkpoint), because writing a checkpoint also uses memory.
    ///
    /// # Errors
    ///
    /// Fails if the estimate exceeds `bytes`. The message names the setting to change.
    pub fn check_memory(&self, bytes: u64, on_host: bool) -> Result<()> {
        memory::check(&self.config, &self.data, bytes, [on_host, self.checkpoint.is_some()])
    }

    /// Trains on several servers. In each step, every server processes one batch. The weights stay on the device that
    /// is passed to [`run`](Self::run).
    ///
    /// # Errors
    ///
    /// Fails if the team is empty, or if the data is one graph without `fanout`, which makes only one batch.
    pub fn with_team(self, team: Team) -> Result<Self> {
        ensure!(team.size() > 0, "the team has no servers");
        ensure!(
            self.data.set.node_offsets.is_some() || self.config.fanout.is_some(),
            "training on several servers needs `fanout` or a collection of graphs: without sampling, one \
             graph is one batch"
        );
        Ok(Self { team: Some(team), ..self })
    }

    /// Saves the state of training to this file as it runs, and resumes from the file if it exists.
    ///
    /// Once `stop` is set, training finishes its step, writes the file and fails with
    /// [`Interrupted`](crate::Interrupted).
    ///
    /// # Errors
    ///
    /// Fails if the path cannot be written to, if the file is damaged, or if it was written for other data or settings.
    pub fn with_checkpoint(mut self, path: impl AsRef<Path>, stop: Arc<AtomicBool>) -> Result<Self> {
        if self.config.model().takes_edge_features() && is_early_checkpoint(path.as_ref()) {
            drop_weights(
                &mut self.data.set.graph,
                "the checkpoint's training began without weights",
                &mut self.warnings,
            );
        }
        let (checkpoint, (outcome, paused)) = Checkpoint::open(path.as_ref(), &self.config, &self.data, stop)?;
        Ok(Self { checkpoint: Some(checkpoint), outcome, paused, ..self })
    }

    /// Whether training will resume from a checkpoint.
    pub fn resumes(&self) -> bool {
        !self.outcome.runs.is_empty() || self.paused.is_some()
    }

    /// What is ignored or will not be learnt, as messages to show to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Trains every run and fold, and calls `report` with each event.
    ///
    /// # Errors
    ///
    /// Fails if the device fails, if the loss is not finite, or if there is nothing to train on.
    pub fn run(mut self, device: &Device, report: &dyn Fn(Progress)) -> Result<Fitted> {
        let Config { folds, seed, runs, epochs, .. } = self.config;
        let workers = &Workers { device, team: self.team.take(), report };
        let mut at = 0;
        for seed in (0..runs as u64).map(|run| seed.wrapping_add(run)) {
            for (fold, split) in (1..).zip(self.data.splits(seed, folds)?) {
                let is_whole = |run: &Run| self.config.models_in_split() == 1 || !run.fold_accuracies.is_empty();
                if self.outcome.runs.get(at).is_some_and(is_whole) {
                    report(Progress::Skipped(epochs.saturating_mul(self.config.models_in_split())));
                } else {
                    let is_last = at + 1 == runs.saturating_mul(folds.unwrap_or(1));
                    let mut trial =
                        self.data.trial([is_last, self.outcome.is_early], (split, seed), &self.config, device)?;
                    trial.examples.embedded &= !self.outcome.has_plain_ids;
                    // Later runs scale by other rows, and would say nearly the same again.
                    let notes = trial.notes.iter().filter(|_| at == 0).map(|note| (note, Progress::Note as fn(_) -> _));
                    let warnings = trial.examples.pairs.iter().flat_map(|pairs| &pairs.warnings);
                    for (text, event) in notes.chain(warnings.map(|warning| (warning, Progress::Warning as _))) {
                        if !self.warnings.contains(text) {
                            self.warnings.push(text.clone());
                            report(event(text.clone()));
                        }
                    }
                    self.train(at, seed, folds.and(Some(fold)), &trial, workers)?;
                }
                report(Progress::Finished(Box::new(self.outcome.runs[at].clone())));
                at += 1;
            }
        }
        self.checkpoint.iter().for_each(|checkpoint| checkpoint.write_or_warn(&self.outcome, None, report));
        let Outcome { runs, kept, model, .. } = self.outcome;
        let Kept { description, weights } = model.context("the checkpoint contains no model")?;
        Ok(Fitted {
            runs,
            kept,
            model: SavedModel { description: description.into(), weights },
            warnings: self.warnings,
        })
    }

    /// Takes the first steps of the first run and reads no result, as a machine that only plans needs.
    #[doc(hidden)]
    pub fn rehearse(mut self, device: &Device, report: &dyn Fn(Progress)) -> Result<()> {
        let Config { folds, seed, .. } = self.config;
        let split = self.data.splits(seed, folds)?.into_iter().next().context("there is no split")?;
        let trial = self.data.trial([true, false], (split, seed), &self.config, device)?;
        Fit::new(self.recipe(&trial, seed, &Workers { device, team: None, report }))?.rehearse()
    }

    fn recipe<'a>(
        &self,
        Trial { examples, split, recent, .. }: &'a Trial,
        seed: u64,
        workers: &'a Workers,
    ) -> Recipe<'a> {
        let Config { balance, epochs, patience, .. } = self.config;
        let (Split { train, validation, .. }, settings) = (split, Settings::new(&self.config, examples));
        // Runs are compared, so all have the measure of the first.
        let first = self.outcome.runs.first().map(|run| run.measure);
        let measure = first.unwrap_or_else(|| Measure::suiting(examples, train, balance));
        Recipe {
            examples,
            workers,
            train,
            validation,
            settings,
            recent: recent.as_deref(),
            measure,
            seed,
            epochs,
            patience,
        }
    }

    /// Makes the run `at` this position, or what is missing of it.
    fn train(&mut self, at: usize, seed: u64, fold: Option<usize>, trial: &Trial, workers: &Workers) -> Result<()> {
        let (recipe @ Recipe { train, validation, .. }, test) = (self.recipe(trial, seed, workers), &trial.split.test);
        if at == self.outcome.runs.len() {
            let fit = self.fit(recipe)?;
            self.conclude(fit, trial, fold)?;
        } else {
            (workers.report)(Progress::Skipped(recipe.epochs));
        }
        if self.config.models_in_split() == 2 {
            // The protocol of the paper on GIN has no validation set, and watches the fold itself.
            let train = &[train, validation].concat();
            let watched = self.fit(Recipe { train, validation: test, patience: usize::MAX, ..recipe })?;
            let accuracies = watched.history.curve.iter().filter_map(|epoch| epoch.validation?.accuracy);
            self.outcome.runs[at].fold_accuracies = accuracies.collect();
        }
        Ok(())
    }

    /// Tests the best epoch of a run, and keeps its model if it is the best so far.
    fn conclude(&mut self, fit: Fit, trial: &Trial, fold: Option<usize>) -> Result<()> {
        let Recipe { examples, workers, train, measure, seed, .. } = fit.recipe;
        let (model, history) = (fit.candidate(&fit.best), fit.history.clone());
        let blend = fit.validation.blend(model, workers, seed)?;
        let is_best = |kept: &Run| {
            history.validation().zip(kept.history.validation()).is_some_and(|(a, b)| measure.prefers(&a, &b))
        };
        if self.outcome.runs.get(self.outcome.kept).is_none_or(is_best) {
            let description = describe(trial, self.data.labels(), model.architecture, blend);
            (self.outcome.kept, self.outcome.model) =
                (self.outcome.runs.len(), Some(Kept { description, weights: fit.best.weights()? }));
        }
        let held_out = HeldOut::test(examples, &trial.split)?;
        let (baseline, against) = (held_out.trivial_score(train), if blend.is_some() { Measure::Auc } else { measure });
        let chance = baseline.and_then(|baseline| against.chance(&baseline, &examples.targets, &trial.split.test));
        let others = baselines::outputs(trial, fit.recipe)?;
        let (test, targets, baselines) = held_out.compare((model, blend), (train, measure), others, workers)?;
        self.outcome.runs.push(Run {
            seed,
            fold,
            measure,
            history,
            test,
            baseline,
            chance,
            baselines,
            targets,
            fold_accuracies: Vec::new(),
        });
        Ok(())
    }

    fn fit<'a>(&mut self, recipe: Recipe<'a>) -> Result<Fit<'a>> {
        let mut fit = self.paused.take().into_iter().try_fold(Fit::new(recipe)?, Fit::resume)?;
        let Workers { team, report, .. } = recipe.workers;
        report(Progress::Skipped(fit.history.curve.len()));
        while !fit.is_done() {
            let progress = fit.advance();
            // A team's network is in this process, and so outlives the servers.
            if let (Err(_), Some(_), Some(checkpoint)) = (&progress, team, &self.checkpoint) {
                checkpoint.write_or_warn(&self.outcome, Some(&fit.pause()?), report);
            }
            report(progress?);
            self.checkpoint.iter_mut().try_for_each(|checkpoint| checkpoint.offer(&self.outcome, &fit, report))?;
        }
        report(Progress::Skipped(recipe.epochs - fit.history.curve.len()));
        Ok(fit)
    }
}
