//! Parts of a graph, with nothing left to chance.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::csr::picked;
use crate::error::Operation;
use crate::{Error, Graph, NodeSet};

/// Some nodes of a plain graph, and all edges between them.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Subgraph {
    /// The selected nodes and edges, renumbered from 0, with their features, weights and times. The edges are sorted by
    /// receiver.
    pub graph: Graph,
    /// Each node's id in the whole graph.
    pub nodes: Vec<u32>,
    /// Each edge's id in the whole graph.
    pub edges: Vec<u32>,
}

impl Graph {
    /// The subgraph of `nodes` and all edges between them.
    ///
    /// The nodes are numbered in order of first appearance. The time is proportional to the sum of their degrees.
    ///
    /// # Errors
    ///
    /// A node is out of range, or the graph is not plain.
    pub fn induced(&self, nodes: &[u32]) -> Result<Subgraph, Error> {
        self.within(Operation("Graph::induced"), ("nodes", nodes), 0)
    }

    /// The subgraph of the `seeds` and all nodes whose messages reach a seed within `hops` hops.
    ///
    /// The seeds are numbered first, followed by the other nodes in order of distance.
    ///
    /// # Errors
    ///
    /// A seed is out of range, or the graph is not plain.
    pub fn k_hop(&self, seeds: &[u32], hops: usize) -> Result<Subgraph, Error> {
        self.within(Operation("Graph::k_hop"), ("seeds", seeds), hops)
    }

    fn within(&self, operation: Operation, (name, seeds): (&str, &[u32]), mut hops: usize) -> Result<Subgraph, Error> {
        let (all, set) = self.plain(operation.0)?;
        operation.check_ids(name, seeds, all.count())?;
        let (mut seen, mut expanded) = (FxHashSet::default(), 0);
        let mut nodes: Vec<_> = seeds.iter().copied().filter(|&node| seen.insert(node)).collect();
        while hops > 0 && expanded < nodes.len() {
            let neighbors = nodes[expanded..].iter().flat_map(|&node| set.neighbors(node));
            let new: Vec<_> = neighbors.copied().filter(|&node| seen.insert(node)).collect();
            (hops, expanded) = (hops - 1, nodes.len());
            nodes.extend(new);
        }
        let numbers: FxHashMap<_, _> = nodes.iter().copied().zip(0..).collect();
        let incoming = (0..).zip(&nodes).flat_map(|(to, &node)| set.csr.edges_into(node).map(move |at| (at, to)));
        let (positions, ends): (Vec<_>, _) =
            incoming.filter_map(|(at, to)| Some((at as u32, (*numbers.get(&set.csr.senders[at])?, to)))).unzip();

        let times = all.times().map(|times| picked(times, &nodes));
        let kept = NodeSet { name: all.name.clone(), features: all.features.gather_checked(&nodes).into(), times };
        let edges = set.moved(&positions, set.ends.clone().map(|(name, _)| (name, nodes.len())), ends);
        let ids = positions.into_iter().map(|at| set.csr.id(at)).collect();
        Ok(Subgraph { graph: Self { nodes: vec![kept], edges: vec![edges] }, nodes, edges: ids })
    }
}
