//! The parts of link prediction.

use std::collections::BTreeSet;

use burn_scatter_data::{Direction, KnownEdges, Ranking, Split, auc, average_precision, karate_club};

use crate::{assert_error, ends};

#[test]
fn no_held_out_edge_trains_in_either_direction() {
    let [senders, receivers] = ends(&karate_club());
    let split = |seed| Split::edges(&senders, &receivers, [0.1, 0.2], seed).unwrap();
    let pairs = |edges: &[u32]| {
        let pairs = edges.iter().map(|&edge| [senders[edge as usize], receivers[edge as usize]]);
        BTreeSet::from_iter(pairs.map(|[a, b]| [a.min(b), a.max(b)]))
    };
    let Split { train, validation, test, .. } = split(3);
    assert_eq!(
        [&train, &validation, &test].map(|edges| [edges.len(), pairs(edges).len()]),
        [[110, 55], [14, 7], [32, 16]]
    );
    assert_eq!(pairs(&[train, validation, test].concat()).len(), 78);
    assert!(split(3) == split(3) && split(3) != split(4));
}

#[test]
fn a_bipartite_edge_has_no_reverse() {
    let split = Split::bipartite_edges(&[0, 1, 0, 1], &[1, 0, 1, 0], [0.0, 0.5], 0).unwrap();
    assert!([[0, 2], [1, 3]].iter().any(|edges| split.test == edges));
    assert_error(Split::edges(&[0], &[], [0.1, 0.1], 0), "1 senders but 0 receivers");
    for shares in [[0.5, 0.5], [-0.1, 0.2], [f64::NAN, 0.1]] {
        assert_error(Split::edges(&[0], &[1], shares, 0), "a sum below 1");
    }
}

#[test]
fn negatives_are_drawn_evenly_from_the_unknown_pairs() {
    let (senders, receivers) = ([0, 0, 2, 0], [1, 2, 1, 1]);
    for (known, expected) in [
        (KnownEdges::new(&senders, &receivers, 3, Direction::Directed), vec![(1, 0), (1, 2), (2, 0)]),
        (KnownEdges::new(&senders[..2], &receivers[..2], 3, Direction::Undirected), vec![(1, 2), (2, 1)]),
        (KnownEdges::bipartite(&[0, 1], &[1, 2], 2, 3), vec![(0, 0), (0, 2), (1, 0), (1, 1)]),
    ] {
        let (from, to) = known.unwrap().negatives(1200, 5).unwrap();
        let counts = expected.iter().map(|&pair| from.iter().zip(&to).filter(|&(&a, &b)| (a, b) == pair).count());
        let counts: Vec<_> = counts.collect();
        assert_eq!(counts.iter().sum::<usize>(), 1200);
        assert!(counts.iter().all(|count| count.abs_diff(1200 / expected.len()) < 60), "{counts:?}");
    }
    let known = KnownEdges::bipartite(&[1, 1, 0], &[0, 2, 3], 2, 4).unwrap();
    assert_eq!(BTreeSet::from_iter(known.negative_receivers(&[1; 40], 0).unwrap()), [1, 3].into());
}

#[test]
fn a_full_graph_has_no_negatives() {
    let known = KnownEdges::new(&[0], &[1], 2, Direction::Undirected).unwrap();
    assert_error(known.negatives(1, 0), "every pair is known");
    assert_error(known.negative_receivers(&[1], 0), "sender 1 has an edge to every receiver");
    assert_error(known.negative_receivers(&[2], 0), "sender 2 is outside 0..2");
    assert_error(KnownEdges::bipartite(&[0], &[5], 1, 5), "receiver 5 is outside 0..5");
}

#[test]
fn a_rank_leaves_out_the_other_true_receivers_and_halves_ties() {
    let known = KnownEdges::bipartite(&[1, 1], &[0, 2], 2, 5).unwrap();
    let rank = |sender, receiver, scores: [f32; 5]| known.filtered_rank(sender, receiver, &scores);
    assert_eq!([0, 1].map(|sender| rank(sender, 2, [9.0, 1.0, 5.0, 7.0, 0.0]).unwrap()), [3.0, 2.0]);
    assert_eq!([0, 1].map(|sender| rank(sender, 2, [0.0; 5]).unwrap()), [3.0, 2.5]);
    assert_error(rank(0, 0, [0.0, 0.0, 0.0, f32::NAN, 0.0]), "NaN at position 3");
    assert_error(known.filtered_rank(0, 0, &[1.0]), "1 scores for 5 receivers");
}

#[test]
fn the_area_is_the_share_of_pairs_in_order() {
    assert_eq!(auc(&[0.35, 0.8], &[0.4, 0.1]).unwrap(), 0.75);
    assert_eq!(auc(&[0.0, -0.0], &[-0.0, 0.0, 0.0]).unwrap(), 0.5);
    assert_eq!(auc(&[f32::INFINITY], &[1.0, f32::NEG_INFINITY]).unwrap(), 1.0);
    assert_error(auc(&[], &[1.0]), "`positives` is empty");
    assert_error(auc(&[1.0], &[f32::NAN]), "`negatives` holds NaN");
}

#[test]
fn rankings_follow_their_definitions() {
    let ranking = Ranking::of(&[4, 9, 2, 7, 1], &[2, 4, 1, 8, 8], 4).unwrap();
    assert_eq!((ranking.precision, ranking.recall, ranking.average_precision), (0.5, 0.5, (1.0 + 2.0 / 3.0) / 4.0));
    assert!((ranking.ndcg - 1.5 / (1.5 + 1.0 / 3f64.log2() + 1.0 / 5f64.log2())).abs() < 1e-15);
    let short = Ranking::of(&[3], &[3], 10).unwrap();
    assert_eq!((short.precision, short.recall, short.ndcg, short.average_precision), (0.1, 1.0, 1.0, 1.0));
    assert_error(Ranking::of(&[3, 3], &[3], 2), "has an item twice");
    assert_error(Ranking::of(&[3], &[], 2), "`relevant` is empty");
    assert_error(Ranking::of(&[3], &[3], 0), "`k` is 0");
}

#[test]
fn average_precision_counts_a_tie_against_the_positive() {
    assert_eq!(average_precision(&[0.35, 0.8], &[0.1, 0.4]).unwrap(), (1.0 + 2.0 / 3.0) / 2.0);
    assert_eq!(average_precision(&[1.0], &[1.0; 3]).unwrap(), 0.25);
    assert_error(average_precision(&[f32::NAN], &[0.0]), "NaN");
}
