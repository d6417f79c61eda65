//! How often each outcome comes, by Pearson's test.

use std::collections::BTreeMap;

use burn_scatter_sample::{Graph, Loader, Sampler, Seeds, Table};

const DRAWS: u64 = 20_000;

/// `probability` is that of each outcome, of which all that are possible must come.
#[track_caller]
pub fn assert_distribution(outcome: impl Fn(u64) -> Vec<u32>, probability: impl Fn(&[u32]) -> f64) {
    let mut counts = BTreeMap::<_, f64>::new();
    (0..DRAWS).for_each(|key| *counts.entry(outcome(key)).or_default() += 1.0);
    let expected = |outcome: &Vec<u32>| probability(outcome) * DRAWS as f64;
    assert!((counts.keys().map(expected).sum::<f64>() - DRAWS as f64).abs() < 1e-3, "{counts:?}");
    let statistic: f64 =
        counts.iter().map(|(outcome, count)| (count - expected(outcome)).powi(2) / expected(outcome)).sum();
    let freedom = counts.len() as f64 - 1.0;
    assert!(statistic < freedom + 4.0 * (2.0 * freedom).sqrt(), "{statistic} for {counts:?}");
}

/// Nodes 0 and 1 each have an edge from nodes 2 to 7.
fn stars() -> Graph {
    Graph::new((2..8).chain(2..8).collect(), &[[0; 6], [1; 6]].concat(), 8).unwrap()
}

fn drawn(sampler: &Sampler, seeds: Seeds) -> Vec<u32> {
    let mut edges = sampler.sample(seeds).unwrap().edges().to_vec();
    edges.sort_unstable();
    edges
}

#[test]
fn each_set_of_neighbours_is_as_likely_as_any_other() {
    let sampler = Sampler::new(stars(), &[3]);
    assert_distribution(|key| drawn(&sampler, Seeds::new(&[1], key)), |_| 1.0 / 20.0);
    assert_distribution(
        |key| drawn(&sampler, Seeds::new(&[1], key).hiding(&[[1, 4]])),
        |set| f64::from(!set.contains(&8)) / 10.0,
    );
}

#[test]
fn nodes_draw_independently() {
    let sampler = Sampler::new(stars(), &[1]);
    assert_distribution(|key| drawn(&sampler, Seeds::new(&[0, 1], key)), |_| 1.0 / 36.0);
}

#[test]
fn older_edges_are_drawn_evenly() {
    let sampler = Sampler::new(stars().with_times(&[5, 1, 9, 2, 4, 3].repeat(2)).unwrap(), &[2]);
    let are_old = |set: &[u32]| set.iter().all(|edge| [1, 3, 4, 5].contains(edge));
    assert_distribution(|key| drawn(&sampler, Seeds::new(&[0], key).before(&[5])), |set| f64::from(are_old(set)) / 6.0);
}

#[test]
fn weights_give_the_odds_of_each_next_edge() {
    let weights = [1.0, 2.0, 0.0, 3.0, 4.0, 10.0];
    let sampler = Sampler::new(stars().with_weights(weights.repeat(2)).unwrap(), &[2]).by_weight().unwrap();
    assert_distribution(
        |key| drawn(&sampler, Seeds::new(&[0], key)),
        |set| {
            let [a, b] = [0, 1].map(|at| f64::from(weights[set[at] as usize]));
            a * b / 20.0 * (1.0 / (20.0 - a) + 1.0 / (20.0 - b))
        },
    );
}

#[test]
fn each_order_of_the_items_is_as_likely_as_any_other() {
    let loader = Loader::nodes(Sampler::new(stars(), &[]), Table::dense(vec![0.0; 8], 1).unwrap(), vec![0; 4])
        .unwrap()
        .shuffled();
    assert_distribution(|epoch| loader.batch(epoch, 0).unwrap().items, |_| 1.0 / 24.0);
}

#[test]
fn negatives_are_drawn_evenly_from_the_pairs_that_are_no_edges() {
    let loader =
        Loader::edges(Sampler::new(stars(), &[]), Table::dense(vec![0.0; 8], 1).unwrap(), vec![[2, 0]], 1).unwrap();
    let negative = |epoch| {
        let sample = loader.batch(epoch, 0).unwrap().sample;
        [1, 3].map(|seed| sample.nodes()[sample.seeds()[seed] as usize]).to_vec()
    };
    assert_distribution(negative, |pair| f64::from(pair[0] != pair[1] && !(pair[0] >= 2 && pair[1] < 2)) / 44.0);
}

#[test]
fn with_its_sampling_weight_each_edge_counts_once_on_average() {
    let weights = [0.5, 9.0, 1.0, 1.0, 3.0, 2.0].repeat(2);
    let evenly = Sampler::new(stars().with_weights(weights).unwrap(), &[3]);
    for sampler in [evenly.clone(), evenly.by_weight().unwrap()] {
        let mut means = [0.0; 6];
        for key in 0..DRAWS {
            let sample = sampler.sample(Seeds::new(&[0], key).hiding(&[[0, 4]])).unwrap();
            let block = sample.blocks().next().unwrap();
            for (&edge, weight) in block.edges.iter().zip(block.sampling_weights.unwrap()) {
                means[edge as usize] += weight / DRAWS as f32;
            }
        }
        let expected = [1.0, 1.0, 0.0, 1.0, 1.0, 1.0];
        assert!(means.iter().zip(expected).all(|(mean, expected)| (mean - expected).abs() < 0.05), "{means:?}");
    }
    let whole = Sampler::new(stars(), &[6]).sample(Seeds::new(&[0], 0)).unwrap();
    assert_eq!(whole.blocks().next().unwrap().sampling_weights, None);
}
