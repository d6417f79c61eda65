//! The pairs of nodes that a loader of edges may give as negatives.

use burn_scatter_graph::internal::Random;

use crate::Graph;

#[derive(Debug)]
pub struct Negatives {
    nodes: u64,
    /// `receiver · nodes + sender` for each pair that is none, ascending and once each.
    known: Vec<u64>,
}

impl Negatives {
    /// All but the graph's edges, self-loops and the `positives`, or `None` if that leaves nothing.
    ///
    /// The graph cannot tell the direction of a positive that is held out of it, so the reverse of that is none either.
    pub fn new(graph: &Graph, positives: &[[u32; 2]]) -> Option<Self> {
        let (nodes, edges) = (graph.num_nodes() as u64, graph.edges());
        let number = |sender: u32, receiver: u32| u64::from(receiver) * nodes + u64::from(sender);
        let mut known = Vec::with_capacity(edges.count() + graph.num_nodes());
        for receiver in 0..nodes as u32 {
            let first = known.len();
            known.extend(edges.neighbors(receiver).iter().chain([&receiver]).map(|&sender| number(sender, receiver)));
            known[first..].sort_unstable();
        }
        let held_out = positives.iter().filter(|&&[from, to]| known.binary_search(&number(from, to)).is_err());
        let held_out = Vec::from_iter(held_out.flat_map(|&[from, to]| [number(from, to), number(to, from)]));
        known.extend(held_out);
        known.sort_unstable();
        known.dedup();
        ((known.len() as u64) < nodes * nodes).then_some(Self { nodes, known })
    }

    /// A sender and a receiver.
    pub fn draw(&self, random: &mut Random) -> [u32; 2] {
        let pair = random.unknown(&self.known, 0..self.nodes * self.nodes).expect("some pair is unknown");
        [pair % self.nodes, pair / self.nodes].map(|node| node as u32)
    }
}
