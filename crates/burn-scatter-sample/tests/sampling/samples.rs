//! What a sample holds.

use std::collections::HashSet;

use burn_scatter_sample::{Block, EdgeSet, Graph, NodeSet, Sampler, Seeds};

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

/// All that a model can learn of a sample.
fn contents(sampler: &Sampler, seeds: Seeds) -> String {
    let sample = sampler.sample(seeds).unwrap();
    let Block { nodes, offsets, senders, weights, sampling_weights, degrees, .. } = sample.blocks().next().unwrap();
    format!("{nodes:?} {offsets:?} {senders:?} {weights:?} {sampling_weights:?} {:?}", degrees.get())
}

#[test]
fn what_is_later_or_hidden_leaves_no_trace() {
    let ((senders, receivers), hidden) = (edges(30, 900), [[1, 4], [9, 1], [3, 3]]);
    let nodes = NodeSet::new("nodes", 30).with_times(&Vec::from_iter((0..30).map(|node| node * 7 % 60))).unwrap();
    let times = Vec::from_iter((0..900).map(|edge| edge * 37 % 100));
    let all = EdgeSet::new("edges", (&nodes, senders.clone()), (&nodes, &receivers)).unwrap().with_times(&times);
    let all = all.unwrap().with_weights((0..900).map(|edge| (edge % 11) as f32 / 3.0).collect()).unwrap();
    for (now, is_weighted) in [(None, false), (Some(50), false), (Some(50), true), (Some(0), false)] {
        let is_seen = |&edge: &u32| {
            let (from, to, time) = (senders[edge as usize], receivers[edge as usize], times[edge as usize]);
            let is_older = now.is_none_or(|now| time.max(nodes.times().unwrap()[from as usize]) < now);
            is_older && !hidden.contains(&[from, to]) && !hidden.contains(&[to, from])
        };
        let [whole, past] =
            [all.clone(), all.select(&Vec::from_iter((0..900).filter(is_seen))).unwrap()].map(|edges| {
                let sampler = Sampler::new(Graph::from_sets(vec![nodes.clone()], vec![edges]).unwrap(), &[3, 2]);
                if is_weighted { sampler.by_weight().unwrap() } else { sampler }
            });
        let times = now.map(|now| [now; 3]);
        for key in 0..20 {
            let seeds = times.iter().fold(Seeds::new(&[1, 3, 4], key), |seeds, times| seeds.before(times));
            assert_eq!(contents(&whole, seeds.hiding(&hidden)), contents(&past, seeds));
        }
    }
}

#[test]
fn a_degree_counts_the_past_whether_it_is_drawn_or_not() {
    let graph = Graph::new(vec![1, 0, 1, 0, 1], &[0; 5], 2).unwrap().with_times(&[1, 2, 3, 4, 5]).unwrap();
    let sampler = Sampler::new(graph.with_weights(vec![1.0, 2.0, 4.0, 8.0, 16.0]).unwrap(), &[1]);
    let sample = sampler.sample(Seeds::new(&[0; 4], 0).before(&[1, 2, 4, 9])).unwrap();
    let degrees = sample.blocks().next().unwrap().degrees.get()[..4].iter().map(|it| (it.neighbors, it.own));
    assert_eq!(Vec::from_iter(degrees), [(0.0, None), (1.0, None), (5.0, Some(2.0)), (21.0, Some(8.0))]);
}

#[test]
fn seeds_of_other_times_change_no_draw() {
    let sampler = Sampler::new(graph(40, 600).with_times(&Vec::from_iter(0..600)).unwrap(), &[3]);
    let first = |seeds, times| sampler.sample(Seeds::new(seeds, 0).before(times)).unwrap().edges()[..3].to_vec();
    assert_eq!(first(&[1], &[500]), first(&[1, 1, 2], &[500, 100, 600]));
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    assert_error(Sampler::new(typed(), &[1]).sample(Seeds::new(&[0], 0)), "name the nodes' kind");
    let sampler = Sampler::new(graph(5, 2), &[1]);
    assert_error(sampler.sample(Seeds::new(&[5], 0)), "`seeds` holds 5");
    assert_error(sampler.sample(Seeds::new(&[0], 0).before(&[1])), "the graph has none");
    assert_eq!(sampler.sample(Seeds::new(&[], 0)).unwrap().blocks().next().unwrap().offsets, [0]);
    assert_error(sampler.by_weight(), "no weights");
}
