//! Parts of a graph, with nothing left to chance.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Operation;
use crate::{Error, Graph};

/// Some nodes, and all edges between them, sorted by receiver.
#[non_exhaustive]
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Subgraph {
    /// Each node's id in the graph.
    pub nodes: Vec<u32>,
    /// Each edge's sender, as a position in `nodes`.
    pub senders: Vec<u32>,
    /// Each edge's receiver, likewise.
    pub receivers: Vec<u32>,
    /// Each edge's id in the graph.
    pub edges: Vec<u32>,
}

impl Graph {
    /// These nodes, in the order in which each first comes. It costs the sum of their degrees.
    ///
    /// # Errors
    ///
    /// A node out of range.
    pub fn induced(&self, nodes: &[u32]) -> Result<Subgraph, Error> {
        Operation("Graph::induced").check_ids("nodes", nodes, self.num_nodes())?;
        Ok(self.within(nodes, 0))
    }

    /// The seeds, and then the nodes whose messages reach one within so many hops, the nearest first.
    ///
    /// # Errors
    ///
    /// A seed out of range.
    pub fn k_hop(&self, seeds: &[u32], hops: usize) -> Result<Subgraph, Error> {
        Operation("Graph::k_hop").check_ids("seeds", seeds, self.num_nodes())?;
        Ok(self.within(seeds, hops))
    }

    fn within(&self, seeds: &[u32], mut hops: usize) -> Subgraph {
        let (mut seen, mut expanded) = (FxHashSet::default(), 0);
        let mut nodes: Vec<_> = seeds.iter().copied().filter(|&node| seen.insert(node)).collect();
        while hops > 0 && expanded < nodes.len() {
            let neighbors = nodes[expanded..].iter().flat_map(|&node| self.neighbors(node));
            let new: Vec<_> = neighbors.copied().filter(|&node| seen.insert(node)).collect();
            (hops, expanded) = (hops - 1, nodes.len());
            nodes.extend(new);
        }
        let (positions, mut part) = (nodes.iter().copied().zip(0..).collect::<FxHashMap<_, _>>(), Subgraph::default());
        for (receiver, &node) in (0..).zip(&nodes) {
            for edge in self.edges_into(node) {
                if let Some(&sender) = positions.get(&self.senders[edge]) {
                    part.senders.push(sender);
                    part.receivers.push(receiver);
                    part.edges.push(self.id(edge as u32));
                }
            }
        }
        Subgraph { nodes, ..part }
    }
}
