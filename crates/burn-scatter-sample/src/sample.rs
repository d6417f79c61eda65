//! What a sampler gives.

use std::sync::Arc;

use crate::{Degrees, Graph};

/// The nodes and edges that were drawn around some seeds.
///
/// Nodes are numbered in the order in which they were reached, the seeds first. Each has its neighbours drawn once, in
/// the hop after that, so a later layer's [`Block`] is a first part of an earlier one's.
#[derive(Debug, Clone)]
pub struct Sample {
    pub(crate) graph: Arc<Graph>,
    /// It has the nodes too.
    pub(crate) degrees: Arc<Degrees>,
    pub(crate) seeds: Vec<u32>,
    /// The number of nodes after 0, 1 and more hops.
    pub(crate) reached: Vec<usize>,
    pub(crate) offsets: Vec<u32>,
    pub(crate) senders: Vec<u32>,
    pub(crate) edges: Vec<u32>,
    pub(crate) weights: Option<Vec<f32>>,
    pub(crate) sampling_weights: Option<Vec<f32>>,
}

/// The bipartite graph of one layer, sorted by receiver. Its receivers are the first of its senders.
#[non_exhaustive]
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    /// The graph that it was drawn from.
    pub graph: &'a Arc<Graph>,
    /// Each sender's id in that graph.
    pub nodes: &'a [u32],
    /// Where each receiver's edges start, and the last one's end.
    pub offsets: &'a [u32],
    /// Each edge's sender, as a position in `nodes`.
    pub senders: &'a [u32],
    /// Each edge's id in the graph.
    pub edges: &'a [u32],
    /// Each edge's weight, if the graph has any.
    pub weights: Option<&'a [f32]>,
    /// The inverse of each edge's chance to be drawn, unless all that may be seen were. With these as its factors, a
    /// sum over the drawn edges is on average the sum over all.
    pub sampling_weights: Option<&'a [f32]>,
    /// The senders' degrees.
    pub degrees: &'a Arc<Degrees>,
}

impl Sample {
    /// The graph's id of each node. A node comes once, or with times once for each time of a seed that reaches it.
    pub fn nodes(&self) -> &[u32] {
        &self.degrees.nodes
    }

    /// The graph's id of each edge.
    pub fn edges(&self) -> &[u32] {
        &self.edges
    }

    /// The position of each seed among the nodes. They are 0, 1, 2 and so on, unless a seed was repeated.
    pub fn seeds(&self) -> &[u32] {
        &self.seeds
    }

    /// The number of distinct seeds, which are the receivers of the last block.
    pub fn num_seeds(&self) -> usize {
        self.reached[0]
    }

    /// One for each layer, in the order in which a model applies them: the first has all nodes as its senders.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block<'_>> + DoubleEndedIterator {
        self.reached.array_windows().rev().map(|&[receivers, senders]| {
            let edges = ..self.offsets[receivers] as usize;
            Block {
                graph: &self.graph,
                nodes: &self.nodes()[..senders],
                offsets: &self.offsets[..=receivers],
                senders: &self.senders[edges],
                edges: &self.edges[edges],
                weights: self.weights.as_ref().map(|weights| &weights[edges]),
                sampling_weights: self.sampling_weights.as_ref().map(|weights| &weights[edges]),
                degrees: &self.degrees,
            }
        })
    }
}

impl Block<'_> {
    /// The number of receivers.
    pub fn num_receivers(&self) -> usize {
        self.offsets.len() - 1
    }
}
