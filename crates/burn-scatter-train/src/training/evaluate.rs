//! What a model says of examples that it does not train on.

use std::sync::Arc;

use anyhow::{Context, Result};
use burn_scatter_data::{Split, Table};

use super::biases::Biases;
use super::comparison::Tested;
use super::ranking::HeldOutLinks;
use crate::batches::{Batch, Examples};
use crate::model::{Architecture, Parameters};
use crate::pairs::{Blend, Snapshot};
use crate::workers::{Inference, Workers, infer_rows, read_finite};
use crate::{Baseline, Measure, Scores, TargetRun};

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
        let is_in_memory = examples.sampled().is_some() || examples.pairs.is_some() || examples.rows().is_some();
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
        Ok(self.tested(self.outputs(model, workers)?).scores())
    }

    /// A row for each example, unless those are links.
    pub fn outputs(&self, model: Candidate, workers: &Workers) -> Result<Vec<f32>> {
        if self.examples.rows().is_some() {
            let [_, outputs] = infer_rows(
                (&model.parameters.network, model.architecture),
                (self.examples, self.items),
                false,
                workers,
            )?;
            return Ok(outputs);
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
        Ok(outputs)
    }

    /// For links, how a model's score is best combined with the baselines' on these examples.
    pub fn blend(&self, model: Candidate, workers: &Workers, seed: u64) -> Result<Option<Blend>> {
        self.links.as_ref().map(|links| links.fit((&*self.rows(model, workers)?, model.architecture), seed)).transpose()
    }

    /// A model's scores, with its `blend` if it is one of links, and those of the simple methods for its task. `others` has the
    /// outputs of those for nodes and graphs.
    pub fn compare(
        &self,
        (model, blend): (Candidate, Option<Blend>),
        (train, measure): (&[u32], Measure),
        mut others: Vec<(&'static str, Vec<f32>)>,
        workers: &Workers,
    ) -> Result<(Option<Scores>, Vec<TargetRun>, Vec<Baseline>)> {
        if let Some((links, blend)) = self.links.as_ref().zip(blend) {
            let ours = links.score(Some((&*self.rows(model, workers)?, model.architecture)), blend)?;
            let baselines = links.baselines(&ours, measure)?;
            return Ok((Some(ours.scores), self.tested(ours.logits).of_each_target(), baselines));
        }
        others.extend(self.examples.pairs.iter().map(|pairs| {
            let biases = Biases::fit(&pairs.ends_of(train), train, &self.examples.targets, &pairs.sides);
            ("biases", biases.outputs(&pairs.ends_of(self.items)))
        }));
        let ours = self.tested(self.outputs(model, workers)?);
        let baselines = others.iter().filter_map(|(name, outputs)| ours.baseline(name, outputs, measure)).collect();
        Ok((ours.scores(), ours.of_each_target(), baselines))
    }

    /// The scores of one answer for all: the shares of the classes that `train`, or their mean.
    pub fn trivial_score(&self, train: &[u32]) -> Option<Scores> {
        let (targets, output) = (&self.examples.targets, self.examples.targets.trivial_output(train));
        Scores::new(self.examples.task(), targets, self.items.iter().map(|&item| (item, &output[..])))
    }

    /// The model's output for every node.
    fn rows(&self, Candidate { parameters, architecture, recent }: Candidate, workers: &Workers) -> Result<Arc<Table>> {
        let graph =
            self.snapshot.map(|it| &it.graph).or(self.examples.sampled()).context("the graph is on the device")?;
        let sources = self.examples.pairs.as_ref().map_or(0..0, |pairs| pairs.sides.sources.clone());
        let histories = self.snapshot.and_then(|it| it.histories.as_ref());
        let votes = self.examples.votes.as_deref();
        let [_, rows] =
            Inference { parameters, architecture, recent, graph, histories, sources, votes }.run(workers)?;
        Ok(rows)
    }

    fn tested(&self, outputs: Vec<f32>) -> Tested<'_> {
        Tested { task: self.examples.task(), targets: &self.examples.targets, items: self.items, outputs }
    }
}
