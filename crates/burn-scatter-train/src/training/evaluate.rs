//! What a network says of examples that it does not train on.

use anyhow::Result;

use crate::Scores;
use crate::batches::{Batch, Examples};
use crate::model::{Architecture, Network};
use crate::workers::{Workers, infer, read_finite};

/// How many examples of a sampled graph are scored at once.
const SCORED_AT_ONCE: usize = 1 << 16;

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
            outputs.extend(read_finite(batch.outputs(network, 0.0)?)?);
        }
        if let Some(graph) = self.examples.sampled().filter(|_| !self.items.is_empty()) {
            let [_, all] = infer(network, architecture, graph, workers)?;
            for items in self.items.chunks(SCORED_AT_ONCE) {
                outputs.extend(read_finite(self.examples.choose(&all, items)?)?);
            }
        }
        let width = outputs.len().checked_div(self.items.len()).unwrap_or(1);
        Ok(self.scores(outputs.chunks(width)))
    }

    /// The scores of one answer for all: the shares of the classes that `train`, or their mean.
    pub fn trivial_score(&self, train: &[u32]) -> Option<Scores> {
        self.scores(std::iter::repeat(&self.examples.targets.trivial_output(train)[..]))
    }

    fn scores<'b>(&self, outputs: impl Iterator<Item = &'b [f32]>) -> Option<Scores> {
        Scores::new(self.examples.task(), &self.examples.targets, self.items.iter().copied().zip(outputs))
    }
}
