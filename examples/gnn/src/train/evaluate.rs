//! What a classifier says, and how right it is.

use anyhow::{Result, ensure};

use crate::examples::{Batch, Examples};
use crate::model::Classifier;

/// The log-probability of each class, for one node or graph.
pub struct Prediction(Vec<f64>);

impl Prediction {
    fn new(logits: &[f32]) -> Self {
        let largest = f64::from(logits.iter().copied().fold(f32::MIN, f32::max));
        let shifted = logits.iter().map(|&logit| f64::from(logit) - largest);
        let log_sum = shifted.clone().map(f64::exp).sum::<f64>().ln();
        Self(shifted.map(|logit| logit - log_sum).collect())
    }

    /// The likeliest class, or the first of several.
    pub fn class(&self) -> usize {
        (1..self.0.len()).fold(0, |best, class| if self.0[class] > self.0[best] { class } else { best })
    }

    /// The probability of that class.
    pub fn confidence(&self) -> f64 {
        self.0[self.class()].exp()
    }
}

pub fn predict(classifier: &Classifier, batch: &Batch) -> Result<Vec<Prediction>> {
    let logits = classifier.forward(batch, 0.0)?;
    let classes = logits.dims()[1];
    let logits = logits.try_into_vec_as::<f32>()?;
    ensure!(
        logits.iter().all(|logit| logit.is_finite()),
        "the model's output is not finite: its weights or the features are too large"
    );
    Ok(logits.chunks(classes).map(Prediction::new).collect())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub accuracy: f64,
    pub loss: f64,
}

impl Score {
    /// The loss decides ties, which are common in a small set.
    pub fn beats(&self, other: &Self) -> bool {
        (self.accuracy, -self.loss) > (other.accuracy, -other.loss)
    }
}

/// Labelled examples that are not trained on.
pub struct HeldOut {
    batches: Vec<Batch>,
    labels: Vec<Option<u32>>,
}

impl HeldOut {
    pub fn new(examples: &Examples, items: &[u32]) -> Result<Self> {
        let batches = examples.batches(items).collect::<Result<_>>()?;
        Ok(Self { batches, labels: items.iter().map(|&item| examples.labels[item as usize]).collect() })
    }

    /// `None` if there are no examples.
    pub fn score(&self, classifier: &Classifier) -> Result<Option<Score>> {
        let predictions = self.batches.iter().map(|batch| predict(classifier, batch)).collect::<Result<Vec<_>>>()?;
        let (mut count, mut right, mut loss) = (0.0, 0.0, 0.0);
        for (prediction, label) in predictions.iter().flatten().zip(&self.labels) {
            if let Some(label) = label.map(|label| label as usize) {
                count += 1.0;
                right += f64::from(prediction.class() == label);
                loss -= prediction.0[label];
            }
        }
        Ok((count > 0.0).then(|| Score { accuracy: right / count, loss: loss / count }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_is_the_softmax_of_the_first_largest_logit() {
        let prediction = Prediction::new(&[-1e30, 1e30, 1e30]);
        assert_eq!((prediction.class(), prediction.confidence()), (1, 0.5));
    }

    #[test]
    fn loss_only_decides_ties() {
        let score = |accuracy, loss| Score { accuracy, loss };
        assert!(score(0.6, 9.0).beats(&score(0.5, 1.0)) && score(0.5, 1.0).beats(&score(0.5, 2.0)));
        assert!(!score(0.5, 1.0).beats(&score(0.5, 1.0)));
    }
}
