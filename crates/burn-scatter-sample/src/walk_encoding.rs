//! The probabilities that random walks return, as features of the nodes.

use burn_scatter_graph::internal::Operation;
use rayon::prelude::*;

use crate::exits::exits;
use crate::zeros::zeros;
use crate::{Csr, Error, Graph, Table};

/// For each node, the probability that a random walk from it is back there after 1, 2, ..., `steps` moves.
///
/// The result has the shape `[nodes, steps]`, and corresponds to PyG's `AddRandomWalkPE`. The probabilities are
/// computed, not sampled. A walk goes from senders to receivers, uses the edge weights if there are any, and ignores
/// times. It ends at a node without outgoing edges, so such a node has a row of zeros.
///
/// Memory is proportional to the number of nodes and edges, plus 36 bytes per node for each thread. The time for one
/// node is proportional to the number of edges within `steps / 2` hops of it. The total time is therefore linear for a
/// collection of small graphs, even if they are joined. On one large, well-connected graph, it can reach nodes × edges
/// × `steps`.
///
/// PyG 2.8 departs from these probabilities in two cases:
///
/// - Up to 2,000 nodes it uses a dense matrix, in which a repeated edge counts in its sender's degree but is taken
///   only once. With more nodes it counts every repeat, as this function does.
/// - It gives each edge of a node 1 over the sum of their weights, whatever the edge's own weight is.
///
/// ```
/// use burn_scatter_sample::{Graph, random_walk_encoding};
///
/// // The undirected path 0 - 1 - 2.
/// let path = Graph::new(vec![0, 1, 1, 2], &[1, 0, 2, 1], 3)?;
/// assert_eq!(random_walk_encoding(&path, 2)?.to_dense(), [0.0, 0.5, 0.0, 1.0, 0.0, 0.5]);
/// # Ok::<(), burn_scatter_sample::Error>(())
/// ```
///
/// # Errors
///
/// A graph with several node sets or edge sets, `steps` of 0, or a result that does not fit in memory.
pub fn random_walk_encoding(graph: &Graph, steps: usize) -> Result<Table, Error> {
    let operation = Operation("random_walk_encoding");
    let (nodes, entries) = (graph.num_nodes(), graph.plain(operation.0)?.1.csr());
    operation.ensure(steps > 0, || "`steps` is 0; expected 1 or more".into())?;
    let mut values = zeros(operation, [nodes, steps])?;

    let (exits, of_entries) = (exits(entries), chances(entries));
    let of_exits = Vec::from_iter((0..of_entries.len() as u32).map(|at| of_entries[exits.id(at) as usize]));
    // Each task clears room for all nodes, so there are few tasks.
    let rows = values.par_chunks_mut(steps).enumerate().with_min_len(nodes / (16 * rayon::current_num_threads()));
    let room = || [(); 3].map(|()| Front { chances: vec![0.0; nodes], nodes: Vec::new() });
    rows.for_each_init(room, |[outward, homeward, spare], (node, row)| {
        // The two halves of a walk meet in the middle, so neither spreads further than half of the way.
        outward.add(node as u32, 1.0);
        homeward.add(node as u32, 1.0);
        for (step, value) in row.iter_mut().enumerate() {
            if step % 2 == 0 {
                outward.advance(&exits, &of_exits, spare);
            } else {
                homeward.advance(entries, &of_entries, spare);
            }
            *value = outward.dot(homeward) as f32;
        }
        outward.clear();
        homeward.clear();
    });
    Table::dense(values, steps)
}

/// The probability that a walk at each edge's sender takes that edge.
fn chances(csr: &Csr) -> Vec<f64> {
    let weight = |at: usize| csr.weights.as_ref().map_or(1.0, |weights| f64::from(weights[at]));
    let (senders, mut totals) = (csr.senders.iter().map(|&it| it as usize).enumerate(), vec![0.0; csr.offsets.len()]);
    senders.clone().for_each(|(at, sender)| totals[sender] += weight(at));
    senders.map(|(at, sender)| if weight(at) > 0.0 { weight(at) / totals[sender] } else { 0.0 }).collect()
}

/// A probability for each node, of which few are above 0.
struct Front {
    chances: Vec<f64>,
    /// Those that are.
    nodes: Vec<u32>,
}

impl Front {
    fn add(&mut self, node: u32, chance: f64) {
        let sum = &mut self.chances[node as usize];
        if *sum == 0.0 && chance > 0.0 {
            self.nodes.push(node);
        }
        *sum += chance;
    }

    /// Makes one move from each node to those that `csr` lists for it. `spare` is empty before and after.
    fn advance(&mut self, csr: &Csr, of_edges: &[f64], spare: &mut Self) {
        for &node in &self.nodes {
            let chance = self.chances[node as usize];
            csr.edges_into(node).for_each(|edge| spare.add(csr.senders[edge], chance * of_edges[edge]));
        }
        self.clear();
        std::mem::swap(self, spare);
    }

    fn dot(&self, other: &Self) -> f64 {
        // `sum` would give an empty front -0.
        self.nodes.iter().fold(0.0, |sum, &node| sum + self.chances[node as usize] * other.chances[node as usize])
    }

    fn clear(&mut self) {
        self.nodes.drain(..).for_each(|node| self.chances[node as usize] = 0.0);
    }
}
