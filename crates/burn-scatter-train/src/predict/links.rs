//! Scores and ranks pairs of nodes by a model of links.

use anyhow::{Result, ensure};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter_data::EdgeSet;

use super::Predictions;
use crate::Task;
use crate::batches::matrix;
use crate::model::LinkEnds;
use crate::workers::read_finite;

/// Ranking scores every pair of nodes.
const MAX_RANKED_NODES: usize = 500_000;
/// How many scores are held at once, and how many links are listed at most.
const SCORES_AT_ONCE: usize = 1 << 22;
const MAX_LISTED: usize = 1 << 28;

/// A scored pair of nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The sender and the receiver.
    pub pair: [u32; 2],
    /// The logit of an edge between them.
    pub score: f32,
}

impl Link {
    /// The chance of an edge among pairs of which half are edges. Use it to rank.
    pub fn probability(&self) -> f64 {
        1.0 / (1.0 + (-f64::from(self.score)).exp())
    }
}

impl Predictions {
    /// Scores these pairs of a sender and a receiver.
    ///
    /// # Errors
    ///
    /// A model that is not one of links, or a node out of range.
    pub fn pairs(&self, pairs: &[[u32; 2]]) -> Result<Vec<Link>> {
        let ends = self.link_ends()?;
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let scores = read_finite(ends.along(&LinkEnds::edges(pairs, self.count(), &self.device)?)?)?;
        Ok(pairs.iter().zip(scores).map(|(&pair, score)| Link { pair, score }).collect())
    }

    /// Refuses a size that [`top`](Self::top) would, so that no work is wasted.
    pub fn check_top(count: usize, nodes: usize) -> Result<()> {
        ensure!(
            nodes <= MAX_RANKED_NODES,
            "{nodes} nodes are past the limit of {MAX_RANKED_NODES} for `top`; list candidates with `pairs`"
        );
        ensure!(
            count.min(nodes) * nodes <= MAX_LISTED,
            "`top` {count} for {nodes} nodes is past the limit of {MAX_LISTED} rows"
        );
        Ok(())
    }

    /// For each sender in turn, the `count` best receivers that it has no `known` edge to. A tie goes to the earlier
    /// node. The links are given to `send` in batches.
    ///
    /// # Errors
    ///
    /// A model that is not one of links, more than 500,000 nodes, or more than 2²⁸ links.
    pub fn top(&self, count: usize, known: &EdgeSet, mut send: impl FnMut(Vec<Link>)) -> Result<()> {
        Self::check_top(count, self.count())?;
        let (nodes, ends) = (self.count(), self.link_ends()?);
        let mut known: Vec<_> = known.senders().into_iter().zip(known.receivers()).collect();
        ensure!(known.iter().all(|&(a, b)| (a.max(b) as usize) < nodes), "`known` has a node outside 0..{nodes}");
        known.sort_unstable();
        let (mut known, step) = (known.into_iter().peekable(), SCORES_AT_ONCE.div_ceil(nodes));
        let receivers = ends.receivers.transpose();
        for first in (0..nodes).step_by(step) {
            let senders = ends.senders.clone().narrow(0, first, step.min(nodes - first));
            let mut logits = read_finite(linear(senders, receivers.clone(), None, Epilogue::NONE)?)?;
            let mut links = Vec::new();
            for (sender, logits) in (first as u32..).zip(logits.chunks_mut(nodes)) {
                let neighbours = std::iter::from_fn(|| known.next_if(|edge| edge.0 == sender)).map(|edge| edge.1);
                neighbours.chain([sender]).for_each(|node| logits[node as usize] = f32::NAN);
                let new = (0..).zip(&*logits).filter(|it| !it.1.is_nan());
                let mut best: Vec<_> = new.map(|(node, &score)| Link { pair: [sender, node], score }).collect();
                let order = |a: &Link, b: &Link| b.score.total_cmp(&a.score).then(a.pair.cmp(&b.pair));
                if count < best.len() {
                    best.select_nth_unstable_by(count, order);
                    best.truncate(count);
                }
                best.sort_unstable_by(order);
                links.extend(best);
            }
            send(links);
        }
        Ok(())
    }

    fn link_ends(&self) -> Result<LinkEnds> {
        ensure!(self.model.architecture.task == Task::Link, "the model is not one of links");
        let embeddings = matrix(self.outputs.to_dense(), self.outputs.width(), &self.device);
        Ok(LinkEnds::new(embeddings, self.model.preparation.directed))
    }
}
