//! What a sampler gives.

use std::sync::Arc;

use burn_scatter_graph::internal::Operation;

use crate::view::{Eras, Reached};
use crate::{Degrees, EdgeSet, Error, Graph, NodeSet};

/// The nodes and edges that were drawn around some seeds.
///
/// The nodes of each kind are numbered in the order in which they were reached, starting with the seeds. A node's
/// neighbours are drawn once, in the hop after the node is reached. A later layer's [`Block`] is therefore a prefix of
/// an earlier layer's.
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

/// The sampled edges for one layer and one edge set, as a bipartite graph sorted by receiver.
///
/// The receivers are the first sampled nodes of their kind. If the senders are of the same kind, the receivers are
/// therefore the first senders.
#[non_exhaustive]
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    /// The graph that was sampled.
    pub graph: &'a Arc<Graph>,
    /// The edge set that the block's edges belong to.
    pub set: &'a EdgeSet,
    /// Each sender's id in the graph.
    pub nodes: &'a [u32],
    /// The edges of receiver `i` are at the positions `offsets[i]..offsets[i + 1]`.
    pub offsets: &'a [u32],
    /// Each edge's sender, as a position in `nodes`.
    pub senders: &'a [u32],
    /// Each edge's id in the graph.
    pub edges: &'a [u32],
    /// Each edge's weight, if the graph has any.
    pub weights: Option<&'a [f32]>,
    /// The inverse of each edge's probability of being drawn, or `None` if all visible edges were drawn. A sum over the
    /// drawn edges with these weights is an unbiased estimate of the sum over all visible edges.
    pub sampling_weights: Option<&'a [f32]>,
    /// The degrees of the block's nodes before sampling.
    pub degrees: &'a Arc<Degrees>,
}

impl Sample {
    /// The graph that was sampled.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The id in the graph of each sampled node. A node appears once, except that seeds with times may each have their
    /// own copies of it.
    ///
    /// # Panics
    ///
    /// If the graph has several node sets or edge sets. Use [`nodes_of`](Self::nodes_of) for such a graph.
    #[track_caller]
    pub fn nodes(&self) -> &[u32] {
        &self.plain("Sample::nodes").nodes[0].nodes
    }

    /// The id in the graph of each sampled edge.
    ///
    /// # Panics
    ///
    /// If the graph has several node sets or edge sets. Use [`edges_of`](Self::edges_of) for such a graph.
    #[track_caller]
    pub fn edges(&self) -> &[u32] {
        &self.plain("Sample::edges").edges[0].ids
    }

    /// Like [`nodes`](Self::nodes), for the node set `name`. An unknown name is an error that lists the valid names.
    pub fn nodes_of(&self, name: &str) -> Result<&[u32], Error> {
        let names = self.graph.node_sets().iter().map(NodeSet::name);
        Ok(&self.nodes[Operation("Sample::nodes_of").find(name, names)?].nodes)
    }

    /// For each node in [`nodes_of(name)`](Self::nodes_of), the time of the seeds that reached it. The list is empty if
    /// the seeds had no times. An unknown name is an error.
    pub fn times_of(&self, name: &str) -> Result<Vec<i64>, Error> {
        let names = self.graph.node_sets().iter().map(NodeSet::name);
        let eras = &self.nodes[Operation("Sample::times_of").find(name, names)?].eras;
        Ok(eras.iter().filter_map(|&era| self.eras.time(era)).collect())
    }

    /// Like [`edges`](Self::edges), for the edge set `name`. An unknown name is an error that lists the valid names.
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

    /// Two entries: one for the seeds from [`Seeds::new`](crate::Seeds::new), and one for those from
    /// [`Seeds::and`](crate::Seeds::and). Each has the seeds' [positions](Self::seeds), and the number of distinct
    /// seeds of their kind.
    pub fn seeds_by_kind(&self) -> [(&[u32], usize); 2] {
        let (first, second) = self.seeds.split_at(self.first_seeds);
        [(first, self.reached[self.seed_kinds[0]][0]), (second, self.reached[self.seed_kinds[1]][0])]
    }

    /// One block for each layer, in the order in which a model applies them. The first block's senders are all the
    /// sampled nodes.
    ///
    /// # Panics
    ///
    /// If the graph has several node sets or edge sets. Use [`layers`](Self::layers) for such a graph.
    #[track_caller]
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block<'_>> + DoubleEndedIterator {
        self.plain("Sample::blocks").layers().map(|blocks| blocks[0])
    }

    /// For each layer, in the order of [`blocks`](Self::blocks), one block for each edge set of the graph.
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
