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
    /// Scores each `[source, target]` pair as a link. With two kinds of node, each number is a position among the nodes
    /// of its own kind.
    ///
    /// # Errors
    ///
    /// Fails if the model does not predict links, or if a node is out of range.
    pub fn pairs(&self, pairs: &[[u32; 2]]) -> Result<Vec<Link>> {
        let (scorer, edges) = self.scorer()?;
        Ok(pairs
            .iter()
            .zip(scorer.scores(&edges.sides.joined(pairs)?))
            .map(|(&pair, score)| Link { pair, score })
            .collect())
    }

    /// Predicts the edge label of each `[source, target]` pair. Read the label of `pairs[i]` from the result with
    /// [`class(i)`](Self::class) or [`value(i)`](Self::value).
    ///
    /// Nodes are numbered as in [`pairs`](Self::pairs). A pair need not be an edge of the graph.
    ///
    /// # Errors
    ///
    /// Fails if the model does not predict edge labels, or if a node is out of range.
    pub fn of_edges(&self, pairs: &[[u32; 2]]) -> Result<Self> {
        let architecture = self.model.architecture;
        let found = self.edges.as_ref().zip(architecture.decoder()).zip(architecture.edge_outputs);
        let ((edges, decoder), width) = found.context("the model does not predict edge labels")?;
        let outputs =
            Table::dense(decoder.labels(&self.outputs, &edges.sides.joined(pairs)?, &self.model.offsets), width)?;
        Ok(Self { outputs: outputs.into(), embeddings: None, edges: None, labelled: 0..pairs.len(), ..self.clone() })
    }

    /// Checks the size limits of [`top`](Self::top) for this graph. Call it before predicting, so that no work is
    /// wasted.
    ///
    /// # Errors
    ///
    /// Fails if there are more than a trillion (10¹²) pairs of a source and a target, or if the result would have more
    /// than about 268 million (2²⁸) links.
    pub fn check_top(count: usize, graph: &Graph) -> Result<()> {
        check_top(count, graph.edge_sets().first().map_or([0; 2], |edges| edges.node_counts()))
    }

    /// Finds, for each source, the `count` best targets that it has no edge to. A tie goes to the earlier target.
    ///
    /// The links are passed to `send` in batches, in the order of their sources.
    ///
    /// # Errors
    ///
    /// Fails if the model does not predict links, or if [`check_top`](Self::check_top) fails.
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
        let (edges, decoder) = found.context("the model does not predict links")?;
        let neighbours = edges.neighbours.get_or_init(|| Neighbours::new(edges.graph.edges(), &edges.sides));
        Ok((Scorer::new(Some((&self.outputs, decoder)), neighbours, self.model.blend.unwrap_or_default()), edges))
    }
}

fn check_top(count: usize, [sources, targets]: [usize; 2]) -> Result<()> {
    ensure!(
        sources.saturating_mul(targets) <= MAX_RANKED_PAIRS,
        "`top` scores every pair, and {sources} sources times {targets} targets exceed its limit of \
         {MAX_RANKED_PAIRS} pairs. Score a list of candidates with `pairs` instead"
    );
    ensure!(
        count.min(targets) * sources <= MAX_LISTED,
        "`top` {count} for {sources} sources exceeds the limit of {MAX_LISTED} rows. Lower `top`"
    );
    Ok(())
}
