//! What training tells of itself. Checkpoints hold the runs under these names.

use serde::{Deserialize, Serialize};

use crate::{Measure, Scores};

/// The outcome of training one model on one split.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The seed of the split, the initial weights and the dropout.
    pub seed: u64,
    /// In cross-validation, the number of the fold, from 1.
    pub fold: Option<usize>,
    /// The validation measure by which the best epoch was chosen.
    pub measure: Measure,
    /// The loss and the validation scores of each epoch.
    pub history: History,
    /// The chosen epoch's scores on the test set, if there is one.
    pub test: Option<Scores>,
    /// The test scores of the trivial predictor, which gives every example the same answer: the most common class,
    /// the mean, or one score for all links.
    pub baseline: Option<Scores>,
    /// About one standard error of the trivial predictor's score in `measure`. A lead of this size can be luck. For
    /// links, it is the standard error of the AUC.
    pub chance: Option<f64>,
    /// The scores of simple methods on the same test set.
    #[serde(default)]
    pub baselines: Vec<Baseline>,
    /// The test results for each of the model's targets.
    #[serde(default)]
    pub targets: Vec<TargetRun>,
    /// In cross-validation of a classifier, a second model trains on all the other folds. This is that model's accuracy
    /// on the held-out fold after each epoch.
    pub fold_accuracies: Vec<f64>,
}

/// A simple method that a model is compared with.
///
/// For links between two kinds of node, `item_cosine` has two limits that bound its cost. Each target keeps only its
/// 100 most similar targets. When the similarities are counted, a source with more than 2,000 targets contributes only
/// an evenly spaced sample of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Baseline {
    /// `features`, `neighbours`, `history`, `degrees`, `adamic_adar`, `popularity`, `item_cosine` or `biases`.
    pub name: String,
    /// The method's scores on the test set.
    pub scores: Scores,
    /// About one standard error of the model's lead over this method, in the run's measure.
    pub chance: Option<f64>,
}

/// How a model did on one of [its targets](crate::SavedModel::targets).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetRun {
    /// The test scores, or `None` if no test example has a label for this target.
    pub scores: Option<Scores>,
    /// The test labels, compared with the predictions.
    pub mistakes: Mistakes,
}

/// Test labels, compared with the model's predictions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mistakes {
    /// The confusion matrix, as `[true class, predicted class, count]` entries. For links, class 1 is an edge.
    Confusions(Vec<[usize; 3]>),
    /// `[label, prediction]` for a sample of up to 1,000 examples.
    Errors(Vec<[f64; 2]>),
}

/// The epochs of one model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The epoch with the best validation score, counted from 1. Without a validation set, it is the last epoch.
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
    /// The mean training loss over the epoch's steps, with dropout on.
    pub loss: f64,
    /// The validation scores after the epoch, if there is a validation set.
    pub validation: Option<Scores>,
}

impl History {
    /// The validation scores of the best epoch.
    pub fn validation(&self) -> Option<Scores> {
        self.curve.get(self.best_epoch.checked_sub(1)?)?.validation
    }
}

/// An event in training.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// A batch ended, in training or in evaluation. The fields are the number of finished batches and the total.
    Batch(usize, usize),
    /// An epoch ended with this loss.
    Epoch(f64),
    /// This many epochs will not run, because of early stopping or because a checkpoint already covers them.
    Skipped(usize),
    /// A run or a fold ended.
    Finished(Box<Run>),
    /// Something went wrong, but training continues.
    Warning(String),
    /// Something about the data that a user may want to know.
    Note(String),
    /// A training step begins or ends. This event is sent on the thread that runs the step.
    Mark(Mark),
}

/// The beginning or the end of a training step.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// Sent before the step's batch is built.
    BeginStep,
    /// Sent after the optimizer has updated the weights.
    EndStep,
}
