//! Batches.

use std::collections::BTreeSet;
use std::sync::{Barrier, mpsc};
use std::time::Duration;

use burn_scatter_sample::{EdgeSet, Graph, HostBatch, Loader, NodeSet, Sampler, Table};

use crate::{assert_error, edges, graph, listed, typed};

/// Each row holds its own number.
fn numbered(rows: u32) -> Table {
    Table::dense((0..rows).flat_map(|row| [row as f32, 0.5]).collect(), 2).unwrap()
}

fn contents(batch: HostBatch) -> [Vec<u32>; 4] {
    let senders = batch.sample.blocks().next().unwrap().senders.to_vec();
    [batch.items, batch.sample.nodes().to_vec(), batch.sample.edges().to_vec(), senders]
}

#[test]
fn an_epoch_has_each_item_once_with_its_features() {
    let graph = graph(500, 4000).with_edge_features(numbered(4000)).unwrap();
    let loader = Loader::nodes(Sampler::new(graph, &[3, 2]), numbered(500), (100..400).rev().collect()).unwrap();
    let loader = loader.with_batch_size(64).unwrap().shuffled();
    let mut items = Vec::new();
    for HostBatch { items: own, sample, features, edge_features, .. } in loader.epoch(3) {
        assert!(own.iter().zip(sample.nodes()).all(|(item, node)| item + node == 399));
        for (table, ids) in [(features, sample.nodes()), (edge_features.unwrap(), sample.edges())] {
            assert_eq!(table.into_dense(), Vec::from_iter(ids.iter().flat_map(|&id| [id as f32, 0.5])));
        }
        items.extend(own);
    }
    assert!(!items.is_sorted() && loader.num_batches() == 5 && loader.batch(3, 5).is_none());
    items.sort_unstable();
    assert_eq!(items, Vec::from_iter(0..300));
}

#[test]
fn a_batch_follows_from_the_seed_the_epoch_and_its_number_with_any_number_of_threads() {
    let weighted =
        || graph(20_000, 200_000).with_weights((0..200_000).map(|edge| (edge % 7) as f32).collect()).unwrap();
    let pairs = (0..3000).map(|node| [node, node + 1]).collect();
    let of_nodes = Loader::nodes(Sampler::new(weighted(), &[5, 5]), numbered(20_000), (0..3000).collect());
    let of_edges = Loader::edges(Sampler::new(weighted(), &[5, 5]).by_weight().unwrap(), numbered(20_000), pairs, 1);
    for loader in [of_nodes, of_edges].map(|loader| loader.unwrap().shuffled().with_seed(9)) {
        let prefetched: Vec<_> = loader.epoch(1).ahead(2).map(contents).collect();
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert!(
                pool.install(|| (0..3).all(|number| contents(loader.batch(1, number).unwrap()) == prefetched[number]))
            );
        }
        assert!(loader.epoch(1).starting_at(2).map(contents).eq(prefetched[2..].iter().cloned()));
        assert!(contents(loader.batch(2, 0).unwrap()) != prefetched[0]);
        assert!(contents(loader.with_seed(8).batch(1, 0).unwrap()) != prefetched[0]);
    }
}

#[test]
fn the_edges_to_be_predicted_are_hidden_in_both_directions_and_no_others() {
    let (senders, receivers) = edges(30, 400);
    let pairs: Vec<_> = (0..20).map(|edge| [senders[edge], receivers[edge]]).collect();
    let loader =
        Loader::edges(Sampler::new(graph(30, 400), &[Sampler::ALL; 4]), numbered(30), pairs.clone(), 2).unwrap();
    let sample = loader.batch(0, 0).unwrap().sample;
    let ends: Vec<_> = sample.seeds().iter().map(|&at| sample.nodes()[at as usize]).collect();
    assert!(ends.len() == 120 && pairs.iter().enumerate().all(|(at, pair)| *pair == [ends[at], ends[60 + at]]));
    let mut drawn: Vec<_> = listed(&sample.blocks().next().unwrap()).into_iter().map(|[.., edge]| edge).collect();
    drawn.sort_unstable();
    let is_shown = |&edge: &usize| {
        !pairs.contains(&[senders[edge], receivers[edge]]) && !pairs.contains(&[receivers[edge], senders[edge]])
    };
    assert_eq!(drawn, Vec::from_iter((0..400).filter(is_shown)));
}

#[test]
fn an_edge_and_its_negatives_see_only_its_past() {
    let graph = graph(30, 400).with_times(&Vec::from_iter(0..400)).unwrap();
    let loader = Loader::edges(Sampler::new(graph, &[Sampler::ALL]), numbered(30), vec![[1, 2], [3, 1]], 3).unwrap();
    let sample = loader.with_times(&[0, 200]).unwrap().batch(0, 0).unwrap().sample;
    let offsets = sample.blocks().next().unwrap().offsets;
    assert!(sample.seeds().iter().step_by(2).all(|&seed| offsets[seed as usize] == offsets[seed as usize + 1]));
    assert!(!sample.edges().is_empty() && sample.edges().iter().all(|&edge| edge < 200));
}

#[test]
fn a_sweep_has_every_node_in_batches_of_a_bounded_size() {
    let loader = Loader::sweep(Sampler::new(graph(200, 1000), &[Sampler::ALL]), numbered(200), 50).unwrap();
    let batches: Vec<_> = loader.epoch(0).collect();
    assert!(batches.iter().flat_map(|batch| &batch.items).copied().eq(0..200) && batches.len() < 30);
    assert!(batches.iter().all(|batch| batch.items.len() + batch.sample.edges().len() <= 50 || batch.items == [1]));
    assert_eq!(batches.iter().map(|batch| batch.sample.edges().len()).sum::<usize>(), 1000);
}

#[test]
fn what_does_not_fit_the_graph_is_refused_at_once() {
    let sampler = || Sampler::new(Graph::new(vec![0, 1, 1], &[1, 0, 0], 2).unwrap(), &[1]);
    assert_error(Loader::nodes(sampler(), numbered(3), vec![]), "`features` has 3 entries; expected 2");
    assert_error(Loader::nodes(sampler(), numbered(2), vec![2]), "`nodes` holds 2");
    assert_error(Loader::edges(sampler(), numbered(2), vec![[0, 1]], 1), "there are no negatives");
    let loader = Loader::nodes(sampler(), numbered(2), vec![]).unwrap();
    assert_eq!(loader.epoch(0).count(), 0);
    assert_error(loader.batch_of(vec![0]), "`items` holds 0");
    let of_typed = || Sampler::new(typed(), &[1]);
    assert_error(Loader::nodes(of_typed(), numbered(2), vec![0]), "expected one of each");
    assert_error(Loader::edges(of_typed(), numbered(2), vec![[0, 1]], 1), "expected one of each");
    assert_error(Loader::sweep(of_typed(), numbered(2), 9), "expected one of each");
    assert_error(loader.with_batch_size(0), "`size` is 0");
}

/// The senders and receivers of a batch's pairs, and then of its negatives.
fn pairs(batch: &HostBatch) -> Vec<[u32; 2]> {
    let ends: Vec<_> = batch.sample.seeds().iter().map(|&at| batch.sample.nodes()[at as usize]).collect();
    let (senders, receivers) = ends.split_at(ends.len() / 2);
    senders.iter().zip(receivers).map(|(&sender, &receiver)| [sender, receiver]).collect()
}

#[test]
fn a_pair_with_a_time_sees_the_earlier_edges_between_its_nodes() {
    let drawn = |graph: Graph| {
        let loader = Loader::edges(Sampler::new(graph, &[Sampler::ALL]), numbered(2), vec![[0, 1]], 0).unwrap();
        loader.with_times(&[5]).unwrap().batch(0, 0).unwrap().sample.edges().to_vec()
    };
    assert_eq!(drawn(Graph::new(vec![0, 0], &[1, 1], 2).unwrap().with_times(&[1, 5]).unwrap()), [0]);
    // Where only the nodes have times, nothing tells the edge that is to be predicted from an earlier one.
    let nodes = NodeSet::new("nodes", 2).with_times(&[0, 0]).unwrap();
    let edges = EdgeSet::new("edges", (&nodes, vec![0]), (&nodes, &[1])).unwrap();
    assert_eq!(drawn(Graph::from_sets(vec![nodes], vec![edges]).unwrap()), []);
}

#[test]
fn a_later_pair_hides_nothing_from_an_earlier_one() {
    let nodes = NodeSet::new("nodes", 3).with_times(&[0; 3]).unwrap();
    let edges = EdgeSet::new("edges", (&nodes, vec![2]), (&nodes, &[1])).unwrap();
    let sampler = Sampler::new(Graph::from_sets(vec![nodes], vec![edges]).unwrap(), &[Sampler::ALL]);
    let loader = Loader::edges(sampler, numbered(3), vec![[0, 1], [2, 1]], 0).unwrap().with_times(&[5, 9]).unwrap();
    // The seeds are 0 and 2, and then 1 at each time.
    assert_eq!(loader.batch(0, 0).unwrap().sample.blocks().next().unwrap().offsets, [0, 0, 0, 1, 1]);
}

#[test]
fn no_negative_is_a_positive_that_is_held_out() {
    let sampler = Sampler::new(Graph::new(vec![0, 1], &[1, 0], 3).unwrap(), &[1]);
    let batch = Loader::edges(sampler, numbered(3), vec![[1, 2]], 100).unwrap().batch(0, 0).unwrap();
    assert_eq!(BTreeSet::from_iter(&pairs(&batch)[1..]), [&[0, 2], &[2, 0]].into());
}

/// Drawing until a pair is no edge would take 10¹³ steps.
#[test]
fn the_one_pair_that_is_no_edge_is_found_at_once() {
    let all = (0..1_000_000).map(|pair| (pair / 1000, pair % 1000));
    let (senders, receivers): (Vec<_>, Vec<_>) = all.filter(|&pair| pair != (7, 9)).unzip();
    let sampler = Sampler::new(Graph::new(senders, &receivers, 1000).unwrap(), &[1]);
    let batch = Loader::edges(sampler, numbered(1000), vec![[9, 7]], 10_000).unwrap().batch(0, 0).unwrap();
    assert_eq!(pairs(&batch)[1..], [[7, 9]; 10_000]);
}

#[test]
fn every_thread_of_the_global_pool_can_run_an_epoch() {
    let loader =
        Loader::nodes(Sampler::new(graph(5000, 50_000), &[5, 5]), numbered(5000), (0..5000).collect()).unwrap();
    let expected: Vec<_> = loader.epoch(0).map(contents).collect();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let all_are_busy = Barrier::new(rayon::current_num_threads());
        let epoch = |_: rayon::BroadcastContext| (all_are_busy.wait(), Vec::from_iter(loader.epoch(0).map(contents))).1;
        sender.send(rayon::broadcast(epoch))
    });
    let epochs = receiver.recv_timeout(Duration::from_secs(120)).expect("the threads wait for each other");
    assert!(epochs.iter().all(|epoch| *epoch == expected));
}
