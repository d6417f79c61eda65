//! What a network says of examples that it does not train on.

use anyhow::{Result, ensure};
use burn::tensor::Tensor;

use super::{Scores, Workers, infer};
use crate::examples::{Batch, Examples};
use crate::model::{Architecture, Network};

/// How many examples of a sampled graph are scored at once.
const SCORED_AT_ONCE: usize = 1 << 16;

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

    /// The probability of that class.
    pub fn confidence(&self) -> f64 {
        self.0[self.class()].exp()
    }
}

pub fn read_finite(rows: Tensor<2>) -> Result<Vec<f32>> {
    let values = rows.try_into_vec_as::<f32>()?;
    ensure!(
        values.iter().all(|value| value.is_finite()),
        "the model's output is not finite: its weights or the features are too large"
    );
    Ok(values)
}

/// Labelled examples that are not trained on.
pub struct HeldOut<'a> {
    examples: &'a Examples,
    items: &'a [u32],
    batches: Vec<Batch>,
}

impl<'a> HeldOut<'a> {
    pub fn new(examples: &'a Examples, items: &'a [u32]) -> Result<Self> {
        let batches =
            if examples.sampled().is_some() { Vec::new() } else { examples.batches(items).collect::<Result<_>>()? };
        Ok(Self { examples, items, batches })
    }

    /// `None` if there are no examples.
    pub fn score(&self, network: &Network, architecture: Architecture, workers: &Workers) -> Result<Option<Scores>> {
        let mut outputs = Vec::new();
        for batch in &self.batches {
            outputs.extend(read_finite(network.forward(batch, 0.0)?)?);
        }
        if let Some(graph) = self.examples.sampled().filter(|_| !self.items.is_empty()) {
            let [_, all] = infer(network, architecture, graph, workers)?;
            for items in self.items.chunks(SCORED_AT_ONCE) {
                outputs.extend(read_finite(self.examples.choose(&all, items)?)?);
            }
        }
        let width = outputs.len().checked_div(self.items.len()).unwrap_or(1);
        Ok(Scores::new(
            self.examples.task(),
            &self.examples.targets,
            self.items.iter().copied().zip(outputs.chunks(width)),
        ))
    }

    /// The scores of one answer for all: the shares of the classes that `train`, or their mean.
    pub fn trivial_score(&self, train: &[u32]) -> Option<Scores> {
        let output = self.examples.targets.trivial_output(train);
        Scores::new(
            self.examples.task(),
            &self.examples.targets,
            self.items.iter().map(|&item| (item, output.as_slice())),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_is_the_softmax_of_the_first_largest_logit() {
        let prediction = Probabilities::new(&[-1e30, 1e30, 1e30]);
        assert_eq!((prediction.class(), prediction.confidence()), (1, 0.5));
    }
}
