//! Samples against the graph that they are drawn from, and against their distributions.

mod distributions;
mod loaders;
mod samples;
mod typed;
mod walk_encodings;
mod walks;

use std::fmt::Debug;

use burn_scatter_sample::{Block, EdgeSet, Error, Graph, NodeSet};

/// Unsorted, with repeats, self-loops, a hub and nodes that no edge reaches.
fn edges(nodes: u32, count: u32) -> (Vec<u32>, Vec<u32>) {
    let scrambled = |at: u32| (u64::from(at).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u32;
    (0..count)
        .map(|at| (scrambled(at) % nodes, if at % 5 == 0 { 1 } else { scrambled(at + count) % (nodes - 2) }))
        .unzip()
}

/// Users and items, which the loaders of plain graphs do not take.
fn typed() -> Graph {
    let (users, items) = (NodeSet::new("user", 1), NodeSet::new("item", 1));
    let bought = EdgeSet::new("bought", (&users, vec![0]), (&items, &[0])).unwrap();
    Graph::from_sets(vec![users, items], vec![bought]).unwrap()
}

fn graph(nodes: u32, count: u32) -> Graph {
    let (senders, receivers) = edges(nodes, count);
    Graph::new(senders, &receivers, nodes as usize).unwrap()
}

/// Each edge's receiver and sender as positions in the block, and its id.
fn listed(block: &Block) -> Vec<[usize; 3]> {
    let of = |receiver: usize| {
        (block.offsets[receiver] as usize..block.offsets[receiver + 1] as usize).map(move |edge| (receiver, edge))
    };
    (0..block.num_receivers())
        .flat_map(of)
        .map(|(receiver, edge)| [receiver, block.senders[edge] as usize, block.edges[edge] as usize])
        .collect()
}

#[track_caller]
fn assert_error<T: Debug>(outcome: Result<T, Error>, expected: &str) {
    let message = outcome.expect_err(expected).to_string();
    assert!(message.contains(expected), "{expected:?} is not in {message:?}");
}
