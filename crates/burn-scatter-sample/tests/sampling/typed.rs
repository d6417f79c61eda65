//! Graphs with several kinds of node and edge.

use std::collections::BTreeSet;

use burn_scatter_sample::{EdgeSet, Graph, Loader, NodeSet, Sample, Sampler, Seeds, Table, TypedBatch};

use crate::{assert_error, graph, listed};

/// Of 20 users and 50 items, user `u` buys item `i` at time `i` if `u + i` is even. Item `i` has genre `i % 3`. A node's one
/// feature is its number.
fn shop() -> Graph {
    let nodes = [("user", 20), ("item", 50), ("genre", 3)].map(|(kind, count)| {
        NodeSet::new(kind, count)
            .with_features(Table::dense((0..count).map(|node| node as f32).collect(), 1).unwrap())
            .unwrap()
    });
    let (users, items): (Vec<_>, Vec<_>) =
        (0..1000).map(|at| (at % 20, at / 20)).filter(|(u, i)| (u + i) % 2 == 0).unzip();
    let times = Vec::from_iter(items.iter().map(|&item| i64::from(item)));
    let buys = EdgeSet::new("buys", (&nodes[0], users), (&nodes[1], &items)).unwrap().with_times(&times).unwrap();
    let holds =
        EdgeSet::new("holds", (&nodes[2], (0..50).map(|item| item % 3).collect()), (&nodes[1], &Vec::from_iter(0..50)));
    Graph::from_sets(nodes.into(), vec![buys.reversed("sold_to"), buys, holds.unwrap()]).unwrap()
}

/// The sources and targets of a batch's pairs, and then of its negatives.
fn pairs(sample: &Sample) -> Vec<[u32; 2]> {
    let ([(sources, _), (targets, _)], node) =
        (sample.seeds_by_kind(), |kind, at: &u32| sample.nodes_of(kind).unwrap()[*at as usize]);
    sources.iter().zip(targets).map(|(source, target)| [node("user", source), node("item", target)]).collect()
}

#[test]
fn each_relation_has_its_own_fan_out_and_each_kind_its_features() {
    let sampler = Sampler::new(shop(), &[4, 2]).with_fanouts("sold_to", &[0, 3]).unwrap();
    let TypedBatch { sample, features, .. } =
        Loader::nodes_of(sampler, "item", vec![7, 8]).unwrap().batch(0, 0).unwrap();
    let [first, last] = <[_; 2]>::try_from(Vec::from_iter(sample.layers())).unwrap();
    // However many buyers an item has, it sees its genre.
    assert_eq!(Vec::from_iter(last.iter().map(|block| block.edges.len())), [0, 8, 2]);
    assert_eq!(Vec::from_iter(first.iter().map(|block| block.edges.len())), [8 * 3, 8, 2]);
    for block in &first {
        let (senders, receivers) = (block.set.senders(), block.set.receivers());
        let own = sample.nodes_of(block.set.node_sets()[1]).unwrap();
        assert!(
            listed(block)
                .into_iter()
                .all(|[to, from, edge]| (block.nodes[from], own[to]) == (senders[edge], receivers[edge]))
        );
    }
    for (kind, table) in ["user", "item", "genre"].into_iter().zip(features) {
        assert!(table.into_dense().into_iter().eq(sample.nodes_of(kind).unwrap().iter().map(|&node| node as f32)));
    }
}

#[test]
fn the_most_recent_neighbours_are_the_last_before_the_seed() {
    let sampler = Sampler::new(shop(), &[3]).most_recent().unwrap();
    let items = |seeds: Seeds| sampler.sample(seeds.of_kind("user")).unwrap().nodes_of("item").unwrap().to_vec();
    assert_eq!(items(Seeds::new(&[0, 1], 0).before(&[20, 4])), [14, 16, 18, 1, 3]);
    assert_eq!(items(Seeds::new(&[0], 0)), [44, 46, 48]);
    let times = |seeds: Seeds| sampler.sample(seeds.of_kind("user")).unwrap().times_of("item").unwrap();
    assert_eq!(
        [times(Seeds::new(&[0, 1], 0).before(&[20, 4])), times(Seeds::new(&[0], 0))],
        [vec![20, 20, 20, 4, 4], vec![]]
    );
    assert_error(Sampler::new(graph(5, 9), &[3]).most_recent(), "the graph has no times");
}

#[test]
fn a_seed_with_a_time_sees_the_same_whatever_else_is_in_its_batch() {
    let sampler = Sampler::new(shop(), &[6, 2, 1]);
    // The paths from the first seed, as nodes.
    let paths = |seeds: &[u32]| {
        let sample = sampler.sample(Seeds::new(seeds, 5).of_kind("user").before(&vec![30; seeds.len()])).unwrap();
        let mut paths = vec![(0, vec![seeds[0]])];
        for (blocks, set) in sample.layers().rev().zip([0, 1, 0]) {
            let step = |(at, path): (usize, Vec<u32>)| {
                let into = listed(&blocks[set]).into_iter().filter(|edge| edge[0] == at);
                into.map(|[_, from, _]| (from, [&path[..], &[blocks[set].nodes[from]]].concat())).collect::<Vec<_>>()
            };
            paths = paths.into_iter().flat_map(step).collect();
        }
        Vec::from_iter(paths.into_iter().map(|path| path.1))
    };
    assert!(paths(&[4]).len() == 12 && paths(&[4]) == paths(&[4, 0, 2, 6, 8, 10, 12, 14, 16, 18]));
}

#[test]
fn a_negative_keeps_its_sender_and_a_pair_is_hidden_in_the_reverse_relation_too() {
    let loader = Loader::edges_of(Sampler::new(shop(), &[Sampler::ALL]), "buys", vec![[0, 2], [1, 3]], 200).unwrap();
    let sample = loader.batch(0, 0).unwrap().sample;
    let negatives = BTreeSet::from_iter(pairs(&sample).split_off(2));
    assert_eq!(negatives, (0..50).map(|item| [1 - item % 2, item]).collect());
    // The ids of those two edges.
    for set in ["buys", "sold_to"] {
        let drawn = sample.edges_of(set).unwrap();
        assert!(drawn.len() > 40 && !drawn.contains(&20) && !drawn.contains(&30));
    }
}

#[test]
fn a_negative_with_a_time_may_be_linked_later() {
    let loader =
        Loader::edges_of(Sampler::new(shop(), &[1]), "buys", vec![[0, 10]], 600).unwrap().with_times(&[10]).unwrap();
    let targets = BTreeSet::from_iter(pairs(&loader.batch(0, 0).unwrap().sample)[1..].iter().map(|pair| pair[1]));
    assert_eq!(targets, (0..50).filter(|item| item % 2 == 1 || *item > 10).collect());
}

#[test]
fn negatives_of_ones_own_follow_their_pairs() {
    let loader = || Loader::edges_of(Sampler::new(shop(), &[1]), "buys", vec![[0, 2], [1, 3]], 0).unwrap();
    let own = loader().with_negatives(vec![[0, 1], [0, 49], [1, 4], [1, 6]]).unwrap();
    assert_eq!(pairs(&own.batch_of(vec![1, 0]).unwrap().sample), [[1, 3], [0, 2], [1, 4], [0, 1], [1, 6], [0, 49]]);
    assert_error(loader().with_negatives(vec![[0, 1]]), "1 negatives for 2 pairs");
    assert_error(loader().with_negatives(vec![[20, 1]; 2]), "`negatives` holds 20");
}

#[test]
fn names_and_nodes_of_the_wrong_kind_are_refused() {
    let sampler = || Sampler::new(shop(), &[1]);
    assert_error(sampler().with_fanouts("rates", &[1]), "no set is named \"rates\"");
    assert_error(sampler().with_fanouts("buys", &[1, 1]), "expected 1, one for each hop");
    assert_error(sampler().sample(Seeds::new(&[0], 0)), "name the nodes' kind");
    assert_error(sampler().sample(Seeds::new(&[0], 0).of_kind("user").and("genre", &[3])), "outside 0..3");
    assert_error(Loader::nodes_of(sampler(), "user", vec![20]), "outside 0..20");
    assert_error(Loader::edges_of(sampler(), "buys", vec![[30, 3]], 0), "outside 0..20");
    assert_error(
        Loader::nodes_of(sampler(), "user", vec![]).unwrap().with_negatives(vec![]),
        "expected a loader of edges",
    );
}
