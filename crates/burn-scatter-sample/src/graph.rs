//! A graph in compressed sparse row (CSR) form.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::Error;
use crate::error::Operation;

/// A graph whose edges are sorted by receiver. An edge's id is its position in the lists that the graph was made from.
///
/// It takes 4 bytes a node and 4 an edge, and 4 more an edge if those lists were not sorted.
#[derive(Debug)]
pub struct Graph {
    offsets: Vec<u32>,
    /// This and the other lists of edges are in sorted order.
    pub(crate) senders: Vec<u32>,
    ids: Option<Vec<u32>>,
    pub(crate) weights: Option<Vec<f32>>,
    /// Ascending within each receiver.
    pub(crate) times: Option<Vec<i64>>,
    degrees: OnceLock<Vec<Degree>>,
}

/// The weight of the edges that reach a node. Without weights, each has 1.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Degree {
    /// The sum over those from other nodes.
    pub neighbors: f32,
    /// That of its last self-loop, if it has any.
    pub own: Option<f32>,
}

impl Graph {
    /// Edges from `senders[e]` to `receivers[e]`. They may repeat, and an undirected edge is listed both ways.
    ///
    /// # Errors
    ///
    /// Lists of different lengths, a node outside `0..nodes`, or 2³² − 1 or more nodes or edges.
    pub fn new(mut senders: Vec<u32>, receivers: &[u32], nodes: usize) -> Result<Self, Error> {
        let (operation, edges) = (Operation("Graph::new"), senders.len());
        let too_large = || format!("{nodes} nodes and {edges} edges are past the limit of 2³² − 2 of each");
        operation.ensure(nodes.max(edges) < u32::MAX as usize, too_large)?;
        operation.check_len("receivers", receivers.len(), edges, "sender")?;
        operation.check_ids("senders", &senders, nodes)?;
        operation.check_ids("receivers", receivers, nodes)?;

        let mut offsets = vec![0; nodes + 1];
        receivers.iter().for_each(|&receiver| offsets[receiver as usize + 1] += 1);
        (0..nodes).for_each(|node| offsets[node + 1] += offsets[node]);
        let ids = (!receivers.is_sorted()).then(|| {
            let (mut ids, mut next) = (vec![0; edges], offsets.clone());
            for (id, &receiver) in (0..).zip(receivers) {
                ids[next[receiver as usize] as usize] = id;
                next[receiver as usize] += 1;
            }
            senders = picked(&senders, &ids);
            ids
        });
        Ok(Self { offsets, senders, ids, weights: None, times: None, degrees: OnceLock::new() })
    }

    /// Gives each edge a weight, by its id.
    ///
    /// # Errors
    ///
    /// A list of another length, or a weight that is negative or not finite.
    pub fn with_weights(self, weights: Vec<f32>) -> Result<Self, Error> {
        let operation = Operation("Graph::with_weights");
        operation.check_len("weights", weights.len(), self.num_edges(), "edge")?;
        if let Some(at) = weights.iter().position(|weight| !(0.0..f32::INFINITY).contains(weight)) {
            return Err(operation.error(format!(
                "`weights` holds {} at position {at}; expected finite ones of 0 or more",
                weights[at]
            )));
        }
        let weights = self.ids.as_ref().map(|ids| picked(&weights, ids)).unwrap_or(weights);
        Ok(Self { weights: Some(weights), degrees: OnceLock::new(), ..self })
    }

    /// Gives each edge a time, by its id, in any unit.
    ///
    /// # Errors
    ///
    /// A list of another length.
    pub fn with_times(self, times: &[i64]) -> Result<Self, Error> {
        Operation("Graph::with_times").check_len("times", times.len(), self.num_edges(), "edge")?;
        let mut order = Vec::from_iter(0..self.num_edges() as u32);
        for node in 0..self.num_nodes() as u32 {
            order[self.edges_into(node)].sort_by_key(|&at| times[self.id(at) as usize]);
        }
        let ids: Vec<_> = order.iter().map(|&at| self.id(at)).collect();
        Ok(Self {
            senders: picked(&self.senders, &order),
            weights: self.weights.map(|weights| picked(&weights, &order)),
            times: Some(picked(times, &ids)),
            ids: Some(ids),
            ..self
        })
    }

    /// The number of nodes.
    pub fn num_nodes(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of edges.
    pub fn num_edges(&self) -> usize {
        self.senders.len()
    }

    /// The senders of the edges that reach a node.
    ///
    /// # Panics
    ///
    /// If `node` is out of range.
    pub fn neighbors(&self, node: u32) -> &[u32] {
        &self.senders[self.edges_into(node)]
    }

    /// That of each node. They are worked out on first use.
    pub fn degrees(&self) -> &[Degree] {
        let degree = |node: u32| {
            let weight = |at: usize| self.weights.as_ref().map_or(1.0, |weights| weights[at]);
            let (others, loops) = (
                self.edges_into(node).filter(|&at| self.senders[at] != node),
                self.edges_into(node).filter(|&at| self.senders[at] == node),
            );
            let neighbors = others.map(|at| f64::from(weight(at))).sum::<f64>() as f32;
            Degree { neighbors, own: loops.max_by_key(|&at| self.id(at as u32)).map(weight) }
        };
        // Not in parallel: a thread that waited for its helpers here could take up work that waits for these degrees.
        self.degrees.get_or_init(|| (0..self.num_nodes() as u32).map(degree).collect())
    }

    /// Their positions in sorted order.
    pub(crate) fn edges_into(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    /// That of the edge at this position in sorted order.
    pub(crate) fn id(&self, at: u32) -> u32 {
        self.ids.as_ref().map_or(at, |ids| ids[at as usize])
    }
}

pub(crate) fn picked<T: Copy + Send + Sync>(values: &[T], positions: &[u32]) -> Vec<T> {
    positions.par_iter().with_min_len(1 << 14).map(|&at| values[at as usize]).collect()
}
