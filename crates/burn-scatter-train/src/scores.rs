//! How right a network is.

use std::fmt;

use burn_scatter_data::{auc, average_precision};
use serde::{Deserialize, Serialize};

use crate::Task;
use crate::batches::{Examples, Targets};

/// Where one class has this share, accuracy says little of the others.
const SKEWED_SHARE: f64 = 0.75;

/// How many of a source's best targets are scored.
pub const RANKED: usize = 10;

/// The log-probability of each class, for one example.
pub struct Probabilities(pub Vec<f64>);

impl Probabilities {
    pub fn new(logits: &[f32]) -> Self {
        let largest = f64::from(logits.iter().copied().fold(f32::MIN, f32::max));
        let shifted = logits.iter().map(|&logit| f64::from(logit) - largest);
        let log_sum = shifted.clone().map(f64::exp).sum::<f64>().ln();
        Self(shifted.map(|logit| logit - log_sum).collect())
    }

    /// The likeliest class, or the first of several.
    pub fn class(&self) -> usize {
        (1..self.0.len()).fold(0, |best, class| if self.0[class] > self.0[best] { class } else { best })
    }
}

/// One way to score a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measure {
    /// The share of the examples whose class is predicted correctly.
    Accuracy,
    /// The mean F1 over the classes that occur or are predicted.
    F1,
    /// The area under the ROC curve, for two classes and for links.
    Auc,
    /// For two classes: the area under the precision-recall curve of the rarer class.
    AveragePrecision,
    /// The root of the mean squared error, in the units of the labels.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The share of the labels' variance that the predictions explain.
    R2,
    /// For links: the share of a source's 10 best new targets that are held-out links, averaged over the sources that have any.
    Precision,
    /// For links: the share of a source's held-out links that are among its 10 best new targets.
    Recall,
    /// For links: the normalised discounted cumulative gain of a source's 10 best new targets. A held-out link counts
    /// for more the higher it is ranked.
    Ndcg,
}

/// A model's scores on a set of examples. [`Measure`] defines each field.
///
/// A measure that does not apply to the task is `None`. With several targets, each score is the mean over the targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Measure` describes them")]
pub struct Scores {
    /// The mean cross-entropy, or the mean squared error of standardised labels.
    pub loss: f64,
    pub accuracy: Option<f64>,
    pub f1: Option<f64>,
    pub auc: Option<f64>,
    pub average_precision: Option<f64>,
    pub rmse: Option<f64>,
    pub mae: Option<f64>,
    pub r2: Option<f64>,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub ndcg: Option<f64>,
}

impl Measure {
    /// Every measure.
    pub const ALL: [Self; 10] = [
        Self::Accuracy,
        Self::F1,
        Self::Auc,
        Self::AveragePrecision,
        Self::Rmse,
        Self::Mae,
        Self::R2,
        Self::Precision,
        Self::Recall,
        Self::Ndcg,
    ];

    /// The one to choose a model by, judged by the labels that `train`.
    pub(crate) fn suiting(examples: &Examples, train: &[u32], balance: bool) -> Self {
        let (each, sizes) = (examples.targets.each(), examples.targets.class_sizes(train));
        let is_skewed = balance || sizes.iter().any(|&size| size as f64 >= SKEWED_SHARE * train.len() as f64);
        match examples.task() {
            // Targets may have different units.
            Task::Regress if each.len() > 1 => Self::R2,
            Task::Classify if each.len() > 1 && examples.targets.stride() == 2 => Self::Auc,
            Task::Regress => Self::Rmse,
            Task::Link => Self::Ndcg,
            Task::Classify if !is_skewed => Self::Accuracy,
            Task::Classify if sizes.len() == 2 => Self::Auc,
            Task::Classify => Self::F1,
        }
    }

    /// This measure's value in `scores`.
    pub fn of(self, scores: &Scores) -> Option<f64> {
        match self {
            Self::Accuracy => scores.accuracy,
            Self::F1 => scores.f1,
            Self::Auc => scores.auc,
            Self::AveragePrecision => scores.average_precision,
            Self::R2 => scores.r2,
            Self::Rmse => scores.rmse,
            Self::Mae => scores.mae,
            Self::Precision => scores.precision,
            Self::Recall => scores.recall,
            Self::Ndcg => scores.ndcg,
        }
    }

    /// How much better `value` is than `other`. A positive result means better, also for measures where lower is
    /// better.
    pub fn lead(self, value: f64, other: f64) -> f64 {
        if matches!(self, Self::Rmse | Self::Mae) { other - value } else { value - other }
    }

    /// The loss decides ties, which are common in a small set.
    pub(crate) fn prefers(self, scores: &Scores, other: &Scores) -> bool {
        let lead = self.of(scores).zip(self.of(other)).map_or(0.0, |(value, other)| self.lead(value, other));
        (lead, other.loss - scores.loss) > (0.0, 0.0)
    }

    /// About one standard error, for a predictor that knows nothing and has these `trivial` scores on the `test` set.
    pub(crate) fn chance(self, trivial: &Scores, targets: &Targets, test: &[u32]) -> Option<f64> {
        if let Targets::Several(all) = targets {
            // As if the targets were independent.
            let errors = all.iter().filter_map(|target| self.chance(trivial, target, test)).filter(|it| it.is_finite());
            return Some((mean(errors.map(|error| error * error))? / all.len() as f64).sqrt());
        }
        let (value, count) = (self.of(trivial)?, test.iter().filter_map(|&item| targets.label(item)).count() as f64);
        Some(match self {
            Self::Accuracy => (value * (1.0 - value) / count).sqrt(),
            // That of the F1 of each class, were it guessed at its own rate.
            Self::F1 => count.sqrt().recip() / 2.0,
            // Mann and Whitney's.
            Self::Auc => {
                let pairs: f64 = targets.class_sizes(test).into_iter().map(|size| size as f64).product();
                ((count + 1.0) / (12.0 * pairs)).sqrt()
            }
            Self::Rmse | Self::Mae => value / (2.0 * count).sqrt(),
            Self::R2 => (2.0 / count).sqrt(),
            Self::AveragePrecision | Self::Precision | Self::Recall | Self::Ndcg => return None,
        })
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Accuracy => "accuracy",
            Self::F1 => "macro F1",
            Self::Auc => "AUC",
            Self::AveragePrecision => "average precision",
            Self::R2 => "R²",
            Self::Rmse => "RMSE",
            Self::Mae => "MAE",
            Self::Precision => "precision@10",
            Self::Recall => "recall@10",
            Self::Ndcg => "nDCG@10",
        })
    }
}

impl Scores {
    /// Of examples with a network's output for each. `None` if none has a label.
    pub(crate) fn new<'a>(
        task: Task,
        targets: &Targets,
        outputs: impl Iterator<Item = (u32, &'a [f32])>,
    ) -> Option<Self> {
        match targets {
            Targets::Classes { count, labels, .. } => {
                let labelled = outputs.filter_map(|(item, logits)| Some((labels[item as usize]? as usize, logits)));
                let scores = Self::of_classes(*count, labelled)?;
                // Half of the pairs are edges, which is true of no graph. Only the ranking means anything.
                Some(if task == Task::Link {
                    Self { accuracy: None, f1: None, average_precision: None, ..scores }
                } else {
                    scores
                })
            }
            Targets::Numbers { labels, scale } => {
                let with_error = |(item, output): (u32, &[f32])| {
                    labels[item as usize].map(f64::from).map(|label| (label, scale.number(output[0]) - label))
                };
                let (labels, errors): (Vec<_>, Vec<_>) = outputs.filter_map(with_error).unzip();
                let centre = mean(labels.iter().copied())?;
                let variance = mean(labels.iter().map(|label| (label - centre).powi(2))).filter(|&it| it > 0.0);
                let rmse = mean(errors.iter().map(|error| error * error))?.sqrt();
                let mae = mean(errors.iter().map(|error| error.abs()));
                let r2 = variance.map(|variance| 1.0 - rmse * rmse / variance);
                Some(Self { loss: (rmse / scale.deviation).powi(2), rmse: Some(rmse), mae, r2, ..Self::default() })
            }
            Targets::Several(_) => {
                let each: Vec<_> =
                    Self::of_each(task, targets, &Vec::from_iter(outputs)).into_iter().flatten().collect();
                let of = |measure: Measure| mean(each.iter().filter_map(|scores| measure.of(scores)));
                let [accuracy, f1, auc, average_precision, rmse, mae, r2, ..] = Measure::ALL.map(of);
                let loss = mean(each.iter().map(|scores| scores.loss))?;
                Some(Self { loss, accuracy, f1, auc, average_precision, rmse, mae, r2, ..Self::default() })
            }
        }
    }

    /// The same for each target.
    pub(crate) fn of_each(task: Task, targets: &Targets, outputs: &[(u32, &[f32])]) -> Vec<Option<Self>> {
        let scores = |(target, first): (&Targets, usize)| {
            let own: Vec<_> = outputs.iter().map(|&(item, all)| (item, &all[first..][..target.width()])).collect();
            Self::new(task, target, own.into_iter())
        };
        targets.each().iter().zip((0..).step_by(targets.stride())).map(scores).collect()
    }

    fn of_classes<'a>(classes: usize, examples: impl Iterator<Item = (usize, &'a [f32])>) -> Option<Self> {
        // For each class, how often it is rightly predicted, and how often it is predicted or true.
        let (mut right, mut named) = (vec![0.0; classes], vec![0.0; classes]);
        let (mut count, mut loss, mut margins) = (0.0, 0.0, [Vec::new(), Vec::new()]);
        for (label, logits) in examples {
            let probabilities = Probabilities::new(logits);
            let class = probabilities.class();
            (count, loss) = (count + 1.0, loss - probabilities.0[label]);
            right[label] += f64::from(class == label);
            [label, class].into_iter().for_each(|class| named[class] += 1.0);
            if let [no, yes] = logits {
                margins[label].push(yes - no);
            }
        }
        let f1 =
            mean(right.iter().zip(named).filter(|&(_, named)| named > 0.0).map(|(right, named)| 2.0 * right / named))?;
        let (accuracy, auc) = (Some(right.iter().sum::<f64>() / count), auc(&margins[1], &margins[0]).ok());
        if margins[0].len() < margins[1].len() {
            margins.reverse();
            margins.iter_mut().flatten().for_each(|margin| *margin = -*margin);
        }
        let average_precision = average_precision(&margins[1], &margins[0]).ok();
        Some(Self { loss: loss / count, accuracy, f1: Some(f1), auc, average_precision, ..Self::default() })
    }
}

/// `None` if there are no values.
pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batches::LabelScale;

    #[test]
    fn the_class_is_that_of_the_first_largest_logit() {
        let prediction = Probabilities::new(&[-1e30, 1e30, 1e30]);
        assert_eq!((prediction.class(), prediction.0[1].exp()), (1, 0.5));
    }

    #[test]
    fn loss_only_decides_ties() {
        let score = |value, loss| Scores { accuracy: Some(value), rmse: Some(value), loss, ..Scores::default() };
        let beats = |a, b| Measure::Accuracy.prefers(&a, &b);
        assert!(beats(score(0.6, 9.0), score(0.5, 1.0)) && beats(score(0.5, 1.0), score(0.5, 2.0)));
        assert!(!beats(score(0.5, 1.0), score(0.5, 1.0)));
        assert!(Measure::Rmse.prefers(&score(0.5, 9.0), &score(0.6, 1.0)));
    }

    #[test]
    fn two_classes_have_an_accuracy_an_f1_and_an_auc() {
        let examples = [(0, [0.0, -2.0]), (0, [5.0, 4.0]), (0, [0.0, 2.0]), (1, [0.0, 1.0]), (1, [0.0, 3.0])];
        let scores = Scores::of_classes(2, examples.iter().map(|(label, logits)| (*label, &logits[..]))).unwrap();
        assert_eq!([scores.accuracy, scores.f1, scores.auc], [0.8, 0.8, 5.0 / 6.0].map(Some));
    }

    #[test]
    fn f1_counts_a_class_that_is_only_predicted_and_no_absent_one() {
        let examples = [(0, [1.0, 0.0, 0.0]), (0, [0.0, 1.0, 0.0])];
        let scores = Scores::of_classes(3, examples.iter().map(|(label, logits)| (*label, &logits[..]))).unwrap();
        assert_eq!((scores.f1, scores.auc), (Some(1.0 / 3.0), None));
    }

    #[test]
    fn errors_are_in_the_units_of_the_labels() {
        let scale = LabelScale { mean: 100.0, deviation: 10.0 };
        let targets = Targets::Numbers { labels: vec![Some(109.0), None, Some(107.0)], scale };
        let scores = Scores::new(Task::Regress, &targets, (0..).zip([1.0, 5.0, 0.0].chunks(1))).unwrap();
        assert_eq!((scores.rmse, scores.mae, scores.loss), (Some(5.0), Some(4.0), 0.25));
    }
}
