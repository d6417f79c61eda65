//! What training tells of itself. Checkpoints hold the runs under these names.

use serde::{Deserialize, Serialize};

use crate::{Measure, Scores};

/// The outcome of training one model on one split.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The seed of its split, its first weights and its dropout.
    pub seed: u64,
    /// In cross-validation, its fold, from 1.
    pub fold: Option<usize>,
    /// What chose the epoch.
    pub measure: Measure,
    /// Its epochs.
    pub history: History,
    /// The chosen epoch's scores on the test set, if there is one.
    pub test: Option<Scores>,
    /// The trivial predictor's scores on the test set.
    pub baseline: Option<Scores>,
    /// How far luck takes the measure from that predictor's: about one standard error. For links it is that of the AUC.
    pub chance: Option<f64>,
    /// The simple methods that one would try first, on the same test set.
    #[serde(default)]
    pub baselines: Vec<Baseline>,
    /// How the model did on each target of the test set.
    #[serde(default)]
    pub targets: Vec<TargetRun>,
    /// In cross-validation of a classifier: each epoch's accuracy on the fold, of a second model that trains on all
    /// other folds.
    pub fold_accuracies: Vec<f64>,
}

/// A simple method that a model is compared with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Baseline {
    /// `features`, `neighbours`, `history`, `degrees`, `adamic_adar`, `popularity`, `item_cosine` or `biases`.
    pub name: String,
    /// On the test set.
    pub scores: Scores,
    /// About one standard error of the model's lead over it, in the run's measure.
    pub chance: Option<f64>,
}

/// How a model did on one of [its targets](crate::SavedModel::targets).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetRun {
    /// `None` if no example of the test set has this label.
    pub scores: Option<Scores>,
    /// Where it was wrong.
    pub mistakes: Mistakes,
}

/// Labels beside what was predicted for them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mistakes {
    /// A true class, a predicted one, and how many examples have both. For links, class 1 is an edge.
    Confusions(Vec<[usize; 3]>),
    /// The label and the prediction, of up to 1,000 examples.
    Errors(Vec<[f64; 2]>),
}

/// The epochs of one model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// From 1: that of the best validation score, or the last if there is no validation set.
    pub best_epoch: usize,
    /// Each epoch that was run.
    pub curve: Vec<Epoch>,
    /// The time of each step, in milliseconds.
    pub step_ms: Vec<f32>,
}

/// One pass over the training set.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    /// The mean over the epoch's steps, with dropout.
    pub loss: f64,
    /// The scores after it, if there is a validation set.
    pub validation: Option<Scores>,
}

impl History {
    /// The scores of the best epoch.
    pub fn validation(&self) -> Option<Scores> {
        self.curve.get(self.best_epoch.checked_sub(1)?)?.validation
    }
}

/// An event in training.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Of an epoch, or of a pass of inference: the batches that are done, and their number.
    Batch(usize, usize),
    /// An epoch ended with this loss.
    Epoch(f64),
    /// Early stopping left out this many epochs, or an earlier process ran them.
    Skipped(usize),
    /// A run or a fold ended.
    Finished(Box<Run>),
    /// Something went wrong, and training goes on.
    Warning(String),
    /// Something about the data that a user may want to know.
    Note(String),
    /// It is sent on the thread that does the work.
    Mark(Mark),
}

/// A border of a training step.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// Before its batch is made.
    BeginStep,
    /// After its optimizer has run.
    EndStep,
}
