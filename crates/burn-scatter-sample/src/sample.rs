//! What a sampler gives.

use std::sync::Arc;

use burn_scatter_graph::internal::Operation;

use crate::view::{Eras, Reached};
use crate::{Degrees, EdgeSet, Error, Graph, NodeSet};

/// The nodes and edges that were drawn around some seeds.
///
/// The nodes of each kind are numbered in the order in which they were reached, the seeds first. Each has its neighbours
/// drawn once, in the hop after that, so a later layer's [`Block`] is a first part of an earlier one's.
#[derive(Debug, Clone)]
pub struct Sample {
    pub(crate) graph: Arc<Graph>,
    pub(crate) seeds: Vec<u32>,
    /// So many seeds are of the first kind, and the rest of the second.
    pub(crate) first_seeds: usize,
    pub(crate) seed_kinds: [usize; 2],
    pub(crate) nodes: Vec<Arc<Reached>>,
    pub(crate) eras: Arc<Eras>,
    /// For each kind, the number of nodes after 0, 1 and more hops.
    pub(crate) reached: Vec<Vec<usize>>,
    pub(crate) edges: Vec<SampledEdges>,
}

#[derive(Debug, Clone)]
pub struct SampledEdges {
    /// The positions of the senders' set and of the receivers'.
    pub kinds: [usize; 2],
    pub offsets: Vec<u32>,
    pub senders: Vec<u32>,
    pub ids: Vec<u32>,
    pub weights: Option<Vec<f32>>,
    pub sampling_weights: Option<Vec<f32>>,
    pub degrees: Arc<Degrees>,
}

/// The bipartite graph of one layer and one set of edges, sorted by receiver. Its receivers are the first nodes of their
/// kind, and so within one kind the first of its senders.
#[non_exhaustive]
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    /// The graph that it was drawn from.
    pub graph: &'a Arc<Graph>,
    /// The set in that graph that its edges belong to.
    pub set: &'a EdgeSet,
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
    /// The degrees of its nodes.
    pub degrees: &'a Arc<Degrees>,
}

impl Sample {
    /// The graph that it was drawn from.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The graph's id of each node. A node comes once, but seeds with times may each have their own copies of it. It
    /// panics unless the graph is plain.
    #[track_caller]
    pub fn nodes(&self) -> &[u32] {
        &self.plain("Sample::nodes").nodes[0].nodes
    }

    /// The graph's id of each edge. It panics unless the graph is plain.
    #[track_caller]
    pub fn edges(&self) -> &[u32] {
        &self.plain("Sample::edges").edges[0].ids
    }

    /// [`nodes`](Self::nodes) for the set with this name, or an error that lists the names.
    pub fn nodes_of(&self, name: &str) -> Result<&[u32], Error> {
        let names = self.graph.node_sets().iter().map(NodeSet::name);
        Ok(&self.nodes[Operation("Sample::nodes_of").find(name, names)?].nodes)
    }

    /// For each of the [nodes of](Self::nodes_of) the set with this name, the time of the seeds that reached it. There are none
    /// if the seeds had no times. An unknown name is an error.
    pub fn times_of(&self, name: &str) -> Result<Vec<i64>, Error> {
        let names = self.graph.node_sets().iter().map(NodeSet::name);
        let eras = &self.nodes[Operation("Sample::times_of").find(name, names)?].eras;
        Ok(eras.iter().filter_map(|&era| self.eras.time(era)).collect())
    }

    /// [`edges`](Self::edges) for the set with this name, or an error that lists the names.
    pub fn edges_of(&self, name: &str) -> Result<&[u32], Error> {
        let names = self.graph.edge_sets().iter().map(EdgeSet::name);
        Ok(&self.edges[Operation("Sample::edges_of").find(name, names)?].ids)
    }

    /// The position of each seed among the nodes of its kind. They are 0, 1, 2 and so on, unless a seed was repeated.
    pub fn seeds(&self) -> &[u32] {
        &self.seeds
    }

    /// The number of distinct seeds, which are the receivers of the last layer.
    pub fn num_seeds(&self) -> usize {
        self.reached.iter().map(|reached| reached[0]).sum()
    }

    /// For the first seeds and for those that [follow](crate::Seeds::and): their [positions](Self::seeds), and the number
    /// of distinct seeds of their kind.
    pub fn seeds_by_kind(&self) -> [(&[u32], usize); 2] {
        let (first, second) = self.seeds.split_at(self.first_seeds);
        [(first, self.reached[self.seed_kinds[0]][0]), (second, self.reached[self.seed_kinds[1]][0])]
    }

    /// One for each layer, in the order in which a model applies them: the first has all nodes as its senders. It panics
    /// unless the graph is plain.
    #[track_caller]
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block<'_>> + DoubleEndedIterator {
        self.plain("Sample::blocks").layers().map(|blocks| blocks[0])
    }

    /// For each layer in that order, a block for each of the graph's sets of edges.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = Vec<Block<'_>>> + DoubleEndedIterator {
        (0..self.reached[0].len() - 1).rev().map(|hop| (0..self.edges.len()).map(|set| self.block(set, hop)).collect())
    }

    fn block(&self, set: usize, hop: usize) -> Block<'_> {
        let SampledEdges { kinds: [from, to], offsets, senders, ids, weights, sampling_weights, degrees } =
            &self.edges[set];
        let receivers = self.reached[*to][hop];
        let edges = ..offsets[receivers] as usize;
        Block {
            graph: &self.graph,
            set: &self.graph.edge_sets()[set],
            nodes: &self.nodes[*from].nodes[..self.reached[*from][hop + 1]],
            offsets: &offsets[..=receivers],
            senders: &senders[edges],
            edges: &ids[edges],
            weights: weights.as_ref().map(|weights| &weights[edges]),
            sampling_weights: sampling_weights.as_ref().map(|weights| &weights[edges]),
            degrees,
        }
    }

    #[track_caller]
    fn plain(&self, operation: &'static str) -> &Self {
        match self.graph.plain(operation) {
            Ok(_) => self,
            Err(error) => panic!("{error}"),
        }
    }
}

impl Block<'_> {
    /// The number of receivers.
    pub fn num_receivers(&self) -> usize {
        self.offsets.len() - 1
    }
}
