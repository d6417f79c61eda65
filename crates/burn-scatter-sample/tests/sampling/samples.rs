//! What a sample holds.

use std::collections::HashSet;

use burn_scatter_sample::{EdgeSet, Graph, NodeSet, Sampler, Seeds};

use crate::{assert_error, edges, graph, listed, typed};

#[test]
fn blocks_hold_the_graphs_own_edges_up_to_each_fanout() {
    let (senders, receivers) = edges(3000, 20_000);
    let weights: Vec<_> = (1..=20_000).map(|weight| weight as f32).collect();
    let evenly = Sampler::new(graph(3000, 20_000).with_weights(weights.clone()).unwrap(), &[4, Sampler::ALL, 2]);
    let seeds: Vec<_> = (0..3000).step_by(20).chain([1, 2999, 20]).collect();
    for sampler in [evenly.clone(), evenly.by_weight().unwrap()] {
        let sample = sampler.sample(Seeds::new(&seeds, 7)).unwrap();
        assert_eq!(Vec::from_iter(sample.seeds().iter().map(|&at| sample.nodes()[at as usize])), seeds);
        assert_eq!((sample.num_seeds(), HashSet::<&u32>::from_iter(sample.nodes()).len()), (152, sample.nodes().len()));
        assert_eq!(HashSet::<&u32>::from_iter(sample.edges()).len(), sample.edges().len());
        let (mut earlier, mut expected_receivers) = (0, 152);
        for (block, fanout) in sample.blocks().rev().zip([4, usize::MAX, 2]) {
            assert_eq!(block.num_receivers(), expected_receivers);
            for (at, [receiver, sender, edge]) in listed(&block).into_iter().enumerate() {
                assert_eq!((block.nodes[sender], block.nodes[receiver]), (senders[edge], receivers[edge]));
                assert_eq!(block.weights.unwrap()[at], weights[edge]);
            }
            for receiver in earlier..block.num_receivers() {
                let degree = block.graph.edges().neighbors(block.nodes[receiver]).len();
                assert_eq!((block.offsets[receiver + 1] - block.offsets[receiver]) as usize, degree.min(fanout));
            }
            (earlier, expected_receivers) = (block.num_receivers(), block.nodes.len());
        }
    }
}

#[test]
fn no_hop_sees_an_edge_as_new_as_its_seed() {
    let (senders, receivers) = edges(40, 600);
    let times: Vec<_> = (0..600).map(|edge| (edge * 37) % 100 - 50).collect();
    let sampler = Sampler::new(graph(40, 600).with_times(&times).unwrap(), &[Sampler::ALL; 2]);
    let own = [-20, 30, -20, -50];
    let sample = sampler.sample(Seeds::new(&[1, 1, 5, 7], 0).before(&own)).unwrap();
    let block = sample.blocks().next().unwrap();
    let mut limits = vec![None; block.nodes.len()];
    limits[..4].copy_from_slice(&own.map(Some));
    for [receiver, sender, edge] in listed(&block) {
        assert!(Some(times[edge]) < limits[receiver] && senders[edge] == block.nodes[sender]);
        let limit = limits[receiver];
        assert!(limits[sender].is_none_or(|other| Some(other) == limit));
        limits[sender] = limit;
    }
    for (at, &[start, end]) in block.offsets.array_windows().enumerate() {
        let older = (0..600).filter(|&edge| receivers[edge] == block.nodes[at] && Some(times[edge]) < limits[at]);
        assert_eq!((end - start) as usize, older.count());
    }
}

#[test]
fn no_hop_sees_a_node_as_new_as_its_seed() {
    let nodes = NodeSet::new("nodes", 4).with_times(&[0, 4, 5, 9]).unwrap();
    let edges = EdgeSet::new("edges", (&nodes, vec![1, 2, 3]), (&nodes, &[0, 0, 1])).unwrap();
    let sampler = Sampler::new(Graph::from_sets(vec![nodes], vec![edges]).unwrap(), &[Sampler::ALL; 2]);
    assert_eq!(sampler.sample(Seeds::new(&[0], 0).before(&[5])).unwrap().nodes(), [0, 1]);
    assert_eq!(sampler.sample(Seeds::new(&[0], 0)).unwrap().nodes(), [0, 1, 2, 3]);
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    assert_error(Sampler::new(typed(), &[1]).sample(Seeds::new(&[0], 0)), "has 2 sets of nodes and 1 of edges");
    let sampler = Sampler::new(graph(5, 2), &[1]);
    assert_error(sampler.sample(Seeds::new(&[5], 0)), "`seeds` holds 5");
    assert_error(sampler.sample(Seeds::new(&[0], 0).before(&[1])), "the graph has none");
    assert_eq!(sampler.sample(Seeds::new(&[], 0)).unwrap().blocks().next().unwrap().offsets, [0]);
    assert_error(sampler.by_weight(), "no weights");
}
