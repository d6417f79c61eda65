//! Random walks against node2vec's exact probabilities.

use burn_scatter_sample::{Graph, Walker};

use crate::distributions::assert_distribution;
use crate::{assert_error, graph, typed};

/// Directed and unsorted, with a repeat, a self-loop, an edge of weight 0 and the dead end 4.
const EDGES: [(u32, u32, f32); 13] = [
    (1, 4, 1.0),
    (1, 0, 0.5),
    (0, 2, 1.0),
    (1, 3, 2.0),
    (0, 1, 3.0),
    (3, 0, 1.0),
    (1, 2, 1.5),
    (1, 0, 1.0),
    (2, 2, 1.0),
    (2, 1, 2.0),
    (2, 0, 0.0),
    (3, 1, 1.0),
    (2, 3, 1.0),
];

fn walker(edges: &[(u32, u32, f32)]) -> Walker {
    let (senders, receivers, weights): (Vec<_>, Vec<_>, Vec<_>) = edges.iter().copied().collect();
    let nodes = senders.iter().chain(&receivers).max().unwrap() + 1;
    Walker::new(&Graph::new(senders, &receivers, nodes as usize).unwrap().with_weights(weights).unwrap()).unwrap()
}

fn probability(walk: &[u32], [p, q]: [f64; 2], is_weighted: bool) -> f64 {
    let weight = |from: u32, to: u32| -> f64 {
        let edges = EDGES.iter().filter(|edge| (edge.0, edge.1) == (from, to));
        edges.map(|edge| if is_weighted { edge.2.into() } else { 1.0 }).sum()
    };
    let of_move = |at: usize| {
        let biased = |next: u32| match walk[..at].last() {
            Some(&previous) if previous == next => weight(walk[at], next) / p,
            Some(&previous) if weight(next, previous) == 0.0 => weight(walk[at], next) / q,
            _ => weight(walk[at], next),
        };
        let total: f64 = (0..5).map(biased).sum();
        if total > 0.0 { biased(walk[at + 1]) / total } else { f64::from(walk[at + 1] == walk[at]) }
    };
    (0..walk.len() - 1).map(of_move).product()
}

#[test]
fn walks_have_the_probabilities_of_node2vec() {
    // With the last two, rejection nearly always gives up at some nodes.
    for [p, q] in [[1.0, 1.0], [0.3, 1.0], [2.0, 4.0], [0.25, 0.5], [3.0, 0.4], [1e200, 3e200], [2e-200, 1e-200]] {
        for is_weighted in [false, true] {
            let walker = walker(&EDGES).with_biases(p, q).unwrap();
            let walker = if is_weighted { walker.by_weight().unwrap() } else { walker };
            let walks = walker.walks(&[0; 20_000], 3, 1).unwrap();
            let walk = |at: u64| walks[4 * at as usize..][..4].to_vec();
            assert_distribution(walk, |walk| probability(walk, [p, q], is_weighted));
        }
    }
}

#[test]
fn the_most_extreme_biases_end_at_a_hub() {
    let star = Vec::from_iter((1..2000).flat_map(|leaf| [(0, leaf, 1.0), (leaf, 0, 1.0)]));
    let (tiny, huge) = (f64::from_bits(1), f64::MAX);
    for (p, q, returns) in [(tiny, huge, true), (tiny, 1.0, true), (1e30, huge, true), (huge, tiny, false)] {
        let walk = walker(&star).with_biases(p, q).unwrap().walks(&[5], 20, 0).unwrap();
        assert!(walk.iter().skip(1).step_by(2).all(|&node| node == 0), "{walk:?}");
        assert!((0..19).step_by(2).all(|at| (walk[at] == walk[at + 2]) == returns), "{p}, {q}: {walk:?}");
    }
}

#[test]
fn weights_of_zero_are_no_way_out() {
    let walker = walker(&[(0, 1, 1.0), (1, 0, 0.0)]);
    assert_eq!(walker.walks(&[0], 3, 0).unwrap(), [0, 1, 0, 1]);
    assert_eq!(walker.by_weight().unwrap().walks(&[0], 3, 0).unwrap(), [0, 1, 1, 1]);
}

#[test]
fn walks_follow_from_the_seed_on_any_number_of_threads() {
    let walker = Walker::new(&graph(200, 2000)).unwrap().with_biases(0.5, 2.0).unwrap();
    let walks = |seed| walker.walks(&Vec::from_iter(0..200), 10, seed).unwrap();
    for threads in [1, 7] {
        assert_eq!(
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| walks(3)),
            walks(3)
        );
    }
    assert_ne!(walks(3), walks(4));
}

#[test]
fn arguments_are_checked() {
    let walker = Walker::new(&graph(10, 30)).unwrap();
    assert_eq!((walker.walks(&[3, 4], 0, 0).unwrap(), walker.walks(&[], 5, 0).unwrap()), (vec![3, 4], vec![]));
    assert_error(walker.walks(&[0, 10], 1, 0), "`starts` holds 10 at position 1, outside 0..10");
    assert_error(walker.walks(&[0, 1], usize::MAX, 0), "does not fit in memory");
    for bias in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_error(walker.clone().with_biases(bias, 1.0), "`p` is");
        assert_error(walker.clone().with_biases(1.0, bias), "`q` is");
    }
    assert_error(walker.by_weight(), "the graph has no weights");
    assert_error(Walker::new(&typed()), "expected one of each");
}
