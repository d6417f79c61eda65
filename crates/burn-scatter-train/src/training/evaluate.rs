//! What a model says of examples that it does not train on.

use std::sync::Arc;

use anyhow::{Context, Result};
use burn_scatter_data::{Split, Table};

use super::biases::Biases;
use super::ranking::HeldOutLinks;
use crate::batches::{Batch, Examples};
use crate::model::{Architecture, Parameters};
use crate::pairs::{Blend, Pairs, Snapshot};
use crate::workers::{Inference, Workers, read_finite};
use crate::{Baseline, Measure, Scores};

/// A trained model as it is evaluated.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub parameters: &'a Parameters,
    pub architecture: Architecture,
    /// The fan-outs of a model that sees the most recent neighbours.
    pub recent: Option<&'a [usize]>,
}

/// Labelled examples that are not trained on.
pub struct HeldOut<'a> {
    examples: &'a Examples,
    items: &'a [u32],
    batches: Vec<Batch>,
    /// For pairs, the graph that they see.
    snapshot: Option<&'a Snapshot>,
    links: Option<HeldOutLinks<'a>>,
}

impl<'a> HeldOut<'a> {
    pub fn validation(examples: &'a Examples, items: &'a [u32]) -> Result<Self> {
        Self::new(examples, items, None)
    }

    pub fn test(examples: &'a Examples, split: &'a Split) -> Result<Self> {
        Self::new(examples, &split.test, Some(&split.validation))
    }

    /// A test comes with the examples that validated.
    fn new(examples: &'a Examples, items: &'a [u32], validation: Option<&[u32]>) -> Result<Self> {
        let is_in_memory = examples.sampled().is_some() || examples.pairs.is_some();
        let batches = if is_in_memory { Vec::new() } else { examples.batches(items).collect::<Result<_>>()? };
        let snapshot = examples.pairs.as_ref().map(|pairs| &*pairs.snapshots[1 + usize::from(validation.is_some())]);
        let links = examples.pairs.as_ref().filter(|pairs| pairs.are_links).zip(snapshot);
        let links =
            links.map(|(pairs, snapshot)| HeldOutLinks::new((pairs, snapshot), &examples.targets, items, validation));
        Ok(Self { examples, items, batches, snapshot, links })
    }

    /// `None` if there are no examples. A model of links is scored by its network alone.
    pub fn score(&self, model: Candidate, workers: &Workers) -> Result<Option<Scores>> {
        if let Some(links) = &self.links {
            return Ok(Some(
                links.score(Some((&*self.rows(model, workers)?, model.architecture)), Blend::default())?.scores,
            ));
        }
        let mut outputs = Vec::new();
        for batch in &self.batches {
            let (found, _) = model.parameters.look_up(&batch.lookups)?;
            outputs.extend(read_finite(batch.outputs(&model.parameters.network, &found, 0.0)?)?);
        }
        if self.batches.is_empty() && !self.items.is_empty() {
            let rows = self.rows(model, workers)?;
            outputs = match self.examples.pairs.as_ref().zip(self.examples.decoder()) {
                Some((pairs, decoder)) => decoder.labels(&rows, &pairs.ends_of(self.items), &self.examples.offsets),
                None => rows.gather(self.items)?.into_dense(),
            };
        }
        let width = outputs.len().checked_div(self.items.len()).unwrap_or(1);
        Ok(self.scores(outputs.chunks(width)))
    }

    /// For links, how a model's score is best combined with the baselines' on these examples.
    pub fn blend(&self, model: Candidate, workers: &Workers, seed: u64) -> Result<Option<Blend>> {
        self.links.as_ref().map(|links| links.fit((&*self.rows(model, workers)?, model.architecture), seed)).transpose()
    }

    /// A model's scores, with its `blend` if it is one of links, and those of the simple methods for its task.
    pub fn compare(
        &self,
        (model, blend): (Candidate, Option<Blend>),
        (train, measure): (&[u32], Measure),
        workers: &Workers,
    ) -> Result<(Option<Scores>, Vec<Baseline>)> {
        if let Some((links, blend)) = self.links.as_ref().zip(blend) {
            let ours = links.score(Some((&*self.rows(model, workers)?, model.architecture)), blend)?;
            return Ok((Some(ours.scores), links.baselines(&ours, measure)?));
        }
        let baseline = |pairs: &Pairs| {
            let targets = &self.examples.targets;
            let outputs =
                Biases::fit(&pairs.ends_of(train), train, targets, &pairs.sides).outputs(&pairs.ends_of(self.items));
            let scores = self.scores(outputs.chunks(targets.width()))?;
            Some(Baseline { name: "biases".into(), scores, chance: measure.chance(&scores, targets, self.items) })
        };
        Ok((self.score(model, workers)?, self.examples.pairs.iter().filter_map(baseline).collect()))
    }

    /// The scores of one answer for all: the shares of the classes that `train`, or their mean.
    pub fn trivial_score(&self, train: &[u32]) -> Option<Scores> {
        self.scores(std::iter::repeat(&self.examples.targets.trivial_output(train)[..]))
    }

    /// The model's output for every node.
    fn rows(&self, Candidate { parameters, architecture, recent }: Candidate, workers: &Workers) -> Result<Arc<Table>> {
        let graph =
            self.snapshot.map(|it| &it.graph).or(self.examples.sampled()).context("the graph is on the device")?;
        let sources = self.examples.pairs.as_ref().map_or(0..0, |pairs| pairs.sides.sources.clone());
        let histories = self.snapshot.and_then(|it| it.histories.as_ref());
        let [_, rows] = Inference { parameters, architecture, recent, graph, histories, sources }.run(workers)?;
        Ok(rows)
    }

    fn scores<'b>(&self, outputs: impl Iterator<Item = &'b [f32]>) -> Option<Scores> {
        Scores::new(self.examples.task(), &self.examples.targets, self.items.iter().copied().zip(outputs))
    }
}
