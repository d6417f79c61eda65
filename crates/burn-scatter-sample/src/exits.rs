//! The edges that leave each node, which walks follow.

use crate::{Csr, Graph};

/// A plain graph's edges the other way round, so that `senders` holds the nodes that each node has an edge to.
///
/// Unlike those of [`reversed`](crate::EdgeSet::reversed) they ascend, for binary searches. The weights are left out,
/// and an edge's id is its position in `csr`.
pub fn exits(csr: &Csr) -> Csr {
    let nodes = csr.offsets.len() - 1;
    let receivers = (0..nodes as u32).flat_map(|node| csr.edges_into(node).map(move |_| node));
    let reversed = Graph::new(receivers.collect(), &csr.senders, nodes).expect("the edges are those of a plain graph");
    reversed.edges().csr().clone()
}
