//! Random walks, with the biases of node2vec.

use std::ops::Range;
use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, Random, part};
use rayon::prelude::*;

use crate::exits::exits;
use crate::zeros::zeros;
use crate::{Csr, Error, Graph};

/// Draws random walks from senders to receivers, on all cores, as `torch_cluster.random_walk` does. It is cheap to
/// clone.
///
/// A walk that reaches a node without outgoing edges repeats that node.
///
/// The walker stores a sorted copy of the edges, at 4 bytes per edge. Edge weights add 4 bytes per edge, and
/// [`by_weight`](Self::by_weight) adds 8 more.
///
/// ```
/// use burn_scatter_sample::{Graph, Walker};
///
/// // The path 0 → 1 → 2. A walk stays at a node that has no way out.
/// let walker = Walker::new(&Graph::new(vec![0, 1], &[1, 2], 3)?)?.with_biases(1.0, 0.5)?;
/// assert_eq!(walker.walks(&[0, 1], 3, 7)?, [0, 1, 2, 2, 1, 2, 2, 2]);
/// # Ok::<(), burn_scatter_sample::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Walker {
    exits: Arc<Csr>,
    /// For drawing by weight: the sum of a node's weights up to and with each of its edges.
    running_weights: Option<Arc<[f64]>>,
    /// What the weight of each kind of [`Move`] is divided by.
    divisors: [f64; 3],
}

/// Where an edge leads, as seen from the walk's previous node.
#[derive(Clone, Copy)]
enum Move {
    Back,
    Near,
    Away,
}

impl Walker {
    /// Creates a walker that chooses uniformly among a node's outgoing edges. Each copy of a repeated edge counts.
    /// Times are ignored.
    ///
    /// # Errors
    ///
    /// A graph with several node sets or edge sets.
    pub fn new(graph: &Graph) -> Result<Self, Error> {
        let csr = graph.plain("Walker::new")?.1.csr();
        let mut exits = exits(csr);
        let sorted = |weights: &Vec<f32>| (0..weights.len() as u32).map(|at| weights[exits.id(at) as usize]).collect();
        (exits.weights, exits.ids) = (csr.weights.as_ref().map(sorted), None);
        Ok(Self { exits: exits.into(), running_weights: None, divisors: [1.0; 3] })
    }

    /// Chooses each edge with a probability proportional to its weight. An edge of weight 0 counts as absent.
    ///
    /// # Errors
    ///
    /// A graph without weights.
    pub fn by_weight(self) -> Result<Self, Error> {
        let Csr { offsets, weights: Some(weights), .. } = &*self.exits else {
            return Err(Operation("Walker::by_weight").error("the graph has no weights".into()));
        };
        let of_node = |&[start, end]: &[u32; 2]| {
            weights[start as usize..end as usize].iter().scan(0.0, |sum, &weight| {
                *sum += f64::from(weight);
                Some(*sum)
            })
        };
        Ok(Self { running_weights: Some(offsets.array_windows().flat_map(of_node).collect()), ..self })
    }

    /// Biases every move after the first, depending on the walk's previous node, as node2vec does (Grover and Leskovec
    /// 2016):
    ///
    /// - The weight of an edge back to the previous node is divided by `p`.
    /// - The weight of an edge to a node that has an edge to the previous node is unchanged. In a directed graph, that
    ///   second edge must point to the previous node, as in `torch_cluster`.
    /// - The weight of any other edge is divided by `q`.
    ///
    /// Moves are drawn by rejection sampling, which needs no table for each pair of edges. After as many rejections as
    /// the node has edges, the walker scans those edges once instead. The probabilities are exact either way. Even with
    /// extreme biases, a move costs at most a few binary searches for each outgoing edge.
    ///
    /// # Errors
    ///
    /// A bias that is not positive and finite.
    pub fn with_biases(self, p: f64, q: f64) -> Result<Self, Error> {
        for (name, bias) in [("p", p), ("q", q)] {
            let unfit = || format!("`{name}` is {bias}; expected a finite number above 0");
            Operation("Walker::with_biases").ensure(bias > 0.0 && bias.is_finite(), unfit)?;
        }
        Ok(Self { divisors: [p, 1.0, q], ..self })
    }

    /// Draws a walk of `length` moves from each node in `starts`, and returns the walks concatenated. Each walk has
    /// `length + 1` nodes, beginning with its start.
    ///
    /// A walk depends only on `seed`, its start and its position in `starts`, and not on the number of threads. A start
    /// that is listed twice gets two independent walks.
    ///
    /// # Errors
    ///
    /// A start out of range, or a result that does not fit in memory.
    pub fn walks(&self, starts: &[u32], length: usize, seed: u64) -> Result<Vec<u32>, Error> {
        let operation = Operation("Walker::walks");
        operation.check_ids("starts", starts, self.exits.offsets.len() - 1)?;
        let width = length.saturating_add(1);
        let mut walks = zeros(operation, [starts.len(), width])?;
        walks.par_chunks_mut(width).zip(starts).enumerate().for_each(|(at, (walk, &start))| {
            let mut random = Random::new(part(part(seed, at as u64), start.into()));
            let (mut previous, mut node) = (None, start);
            walk[0] = start;
            for next in &mut walk[1..] {
                *next = self.next(previous, node, &mut random);
                (previous, node) = (Some(node), *next);
            }
        });
        Ok(walks)
    }

    fn next(&self, previous: Option<u32>, node: u32, random: &mut Random) -> u32 {
        let edges = self.exits.edges_into(node);
        if self.weight_up_to(&edges, edges.end) == 0.0 {
            return node;
        }
        match previous {
            Some(previous) if self.divisors != [1.0; 3] => self
                .by_rejection(previous, node, random)
                .unwrap_or_else(|| self.by_enumeration(previous, edges, random)),
            _ => self.unbiased(&edges, random),
        }
    }

    fn unbiased(&self, edges: &Range<usize>, random: &mut Random) -> u32 {
        let rank = match &self.running_weights {
            None => random.below(edges.len()),
            Some(sums) => {
                let drawn = fraction(random) * sums[edges.end - 1];
                sums[edges.clone()].partition_point(|&sum| sum <= drawn)
            }
        };
        self.exits.senders[edges.start + rank]
    }

    /// Gives up after as many tries as the node has edges, which have cost as much as enumerating them does.
    ///
    /// What the way back weighs above all other moves is drawn separately. Otherwise a small `p`
    /// would reject nearly every try at a hub.
    fn by_rejection(&self, previous: u32, node: u32, random: &mut Random) -> Option<u32> {
        let (edges, [p, _, q]) = (self.exits.edges_into(node), self.divisors);
        let least = q.min(1.0);
        let back = if p < least { self.weight_between(node, previous) } else { 0.0 };
        let excess = if back > 0.0 { back * (least / p - 1.0) } else { 0.0 };
        let chance_of_excess = 1.0 / (1.0 + self.weight_up_to(&edges, edges.end) / excess);
        edges.clone().find_map(|_| {
            if fraction(random) < chance_of_excess {
                return Some(previous);
            }
            let next = self.unbiased(&edges, random);
            (fraction(random) < least / self.divisors[self.kind(previous, next) as usize]).then_some(next)
        })
    }

    /// The edge that arrives first, if each does at the rate of its biased weight. Logarithms keep extreme biases
    /// finite.
    fn by_enumeration(&self, previous: u32, edges: Range<usize>, random: &mut Random) -> u32 {
        let penalties = self.divisors.map(f64::ln);
        let arrival = |edge: usize| {
            let next = self.exits.senders[edge];
            ((random.exponential() / self.weight(edge)).ln() + penalties[self.kind(previous, next) as usize], next)
        };
        edges.map(arrival).min_by(|a, b| a.0.total_cmp(&b.0)).expect("the node has a way out").1
    }

    fn kind(&self, previous: u32, next: u32) -> Move {
        if next == previous {
            Move::Back
        } else if self.divisors[Move::Away as usize] == 1.0 || self.weight_between(next, previous) > 0.0 {
            // With a `q` of 1 the two kinds weigh alike, which saves the search.
            Move::Near
        } else {
            Move::Away
        }
    }

    fn weight(&self, edge: usize) -> f64 {
        self.running_weights.as_ref().and(self.exits.weights.as_ref()).map_or(1.0, |weights| weights[edge].into())
    }

    /// Of those of a node's `edges` that lie before the position `end`.
    fn weight_up_to(&self, edges: &Range<usize>, end: usize) -> f64 {
        match &self.running_weights {
            Some(sums) if end > edges.start => sums[end - 1],
            _ => (end - edges.start) as f64,
        }
    }

    /// Of all edges from one node to another.
    fn weight_between(&self, from: u32, to: u32) -> f64 {
        let edges = self.exits.edges_into(from);
        let receivers = &self.exits.senders[edges.clone()];
        let first = receivers.partition_point(|&receiver| receiver < to);
        if receivers.get(first) != Some(&to) {
            return 0.0;
        }
        let [start, end] = [first, receivers.partition_point(|&receiver| receiver <= to)].map(|at| edges.start + at);
        // The difference loses a weight that is tiny beside those before it.
        (self.weight_up_to(&edges, end) - self.weight_up_to(&edges, start)).max(self.weight(start))
    }
}

/// From 0 up to but not including 1.
fn fraction(random: &mut Random) -> f64 {
    (random.draw() >> 11) as f64 / (1_u64 << 53) as f64
}
