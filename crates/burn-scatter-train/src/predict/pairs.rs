//! What a model of links, or of labels on edges, says of pairs of nodes.

use anyhow::{Context, Result, ensure};
use burn_scatter_data::{Graph, Table};

use super::predictions::{Edges, Predictions};
use crate::pairs::{Neighbours, Scorer};
use crate::{Link, Task};

/// Ranking scores every pair of a source and a target.
const MAX_RANKED_PAIRS: usize = 1_000_000_000_000;
/// How many links are listed at most, and in one batch.
const MAX_LISTED: usize = 1 << 28;
const LISTED_AT_ONCE: usize = 1 << 20;
/// How many pairs a batch scores, unless a few sources have more. It takes a few seconds.
const RANKED_AT_ONCE: usize = 1 << 31;

impl Predictions {
    /// Scores these links. Each is a source and a target, which with two kinds are positions among the nodes of their own.
    ///
    /// # Errors
    ///
    /// A model that is not one of links, or a node out of range.
    pub fn pairs(&self, pairs: &[[u32; 2]]) -> Result<Vec<Link>> {
        let (scorer, edges) = self.scorer()?;
        Ok(pairs
            .iter()
            .zip(scorer.scores(&edges.sides.joined(pairs)?))
            .map(|(&pair, score)| Link { pair, score })
            .collect())
    }

    /// For a model of labels on edges: its [class](Self::class) or [value](Self::value) for each of these pairs, by their
    /// positions. They are as in [`pairs`](Self::pairs), and need not be edges.
    ///
    /// # Errors
    ///
    /// Another model, or a node out of range.
    pub fn of_edges(&self, pairs: &[[u32; 2]]) -> Result<Self> {
        let architecture = self.model.architecture;
        let found = self.edges.as_ref().zip(architecture.decoder()).zip(architecture.edge_outputs);
        let ((edges, decoder), width) = found.context("the model is not one of labels on edges")?;
        let outputs =
            Table::dense(decoder.labels(&self.outputs, &edges.sides.joined(pairs)?, &self.model.offsets), width)?;
        Ok(Self { outputs: outputs.into(), embeddings: None, edges: None, labelled: 0..pairs.len(), ..self.clone() })
    }

    /// Refuses a size that [`top`](Self::top) would for this graph, so that no work is wasted.
    ///
    /// # Errors
    ///
    /// More than 10¹² pairs of a source and a target, or more than 2²⁸ links.
    pub fn check_top(count: usize, graph: &Graph) -> Result<()> {
        check_top(count, graph.edge_sets().first().map_or([0; 2], |edges| edges.node_counts()))
    }

    /// For each source in turn, the `count` best targets that it has no edge to. A tie goes to the earlier target. The links
    /// are given to `send` in batches.
    ///
    /// # Errors
    ///
    /// A model that is not one of links, and those of [`check_top`](Self::check_top).
    pub fn top(&self, count: usize, mut send: impl FnMut(Vec<Link>)) -> Result<()> {
        let (scorer, Edges { sides, .. }) = self.scorer()?;
        let [sources, targets] = [&sides.sources, &sides.targets].map(|nodes| Vec::from_iter(nodes.clone()));
        check_top(count, [sources.len(), targets.len()])?;
        let step = (LISTED_AT_ONCE / count.clamp(1, targets.len())).min(RANKED_AT_ONCE / targets.len()).max(1);
        for sources in sources.chunks(step) {
            let links = scorer.top(sources, &targets, count, &[])?.into_iter().flatten();
            send(
                links
                    .map(|Link { pair: [source, target], score }| Link { pair: [source, target - targets[0]], score })
                    .collect(),
            );
        }
        Ok(())
    }

    fn scorer(&self) -> Result<(Scorer<'_>, &Edges)> {
        let architecture = self.model.architecture;
        let found = self.edges.as_deref().zip(architecture.decoder()).filter(|_| architecture.task == Task::Link);
        let (edges, decoder) = found.context("the model is not one of links")?;
        let neighbours = edges.neighbours.get_or_init(|| Neighbours::new(edges.graph.edges(), &edges.sides));
        Ok((Scorer::new(Some((&self.outputs, decoder)), neighbours, self.model.blend.unwrap_or_default()), edges))
    }
}

fn check_top(count: usize, [sources, targets]: [usize; 2]) -> Result<()> {
    ensure!(
        sources.saturating_mul(targets) <= MAX_RANKED_PAIRS,
        "{sources} sources and {targets} targets are past the limit of {MAX_RANKED_PAIRS} pairs for `top`; list candidates with `pairs`"
    );
    ensure!(
        count.min(targets) * sources <= MAX_LISTED,
        "`top` {count} for {sources} nodes is past the limit of {MAX_LISTED} rows"
    );
    Ok(())
}
