//! What a loader cuts into batches, and the seeds that a batch of it has.

use std::sync::Arc;

use burn_scatter_graph::internal::{Random, part};

use crate::negatives::Negatives;
use crate::{Sample, Sampler, Seeds};

/// Each names its set by its position in the graph.
#[derive(Debug, Clone)]
pub enum Items {
    Nodes(usize, Arc<[u32]>),
    AllNodes(usize),
    Edges(usize, Arc<[[u32; 2]]>, Contrast),
}

/// The negatives that come with each pair.
#[derive(Debug, Clone)]
pub enum Contrast {
    None,
    Drawn(usize, Arc<Negatives>),
    /// Those of the first pair, then those of the second, and so on.
    Given(Arc<[[u32; 2]]>),
}

impl Items {
    pub fn len(&self, sampler: &Sampler) -> usize {
        match self {
            Self::Nodes(_, nodes) => nodes.len(),
            Self::AllNodes(kind) => sampler.graph.node_sets()[*kind].count(),
            Self::Edges(_, pairs, _) => pairs.len(),
        }
    }

    /// Around the items at these positions. `times` has one for every item.
    pub fn sample(&self, sampler: &Sampler, items: &[u32], times: Option<&[i64]>, key: u64) -> Sample {
        let times = times.map(|times| Vec::from_iter(items.iter().map(|&item| times[item as usize])));
        let sample = |seeds: Seeds| {
            let times = times.as_ref().map(|times| Vec::from_iter(times.iter().copied().cycle().take(seeds.len())));
            sampler.sample_checked(Seeds { times: times.as_deref(), ..seeds })
        };
        let of_nodes =
            |kind: usize, nodes| sample(Seeds::new(nodes, key).of_kind(sampler.graph.node_sets()[kind].name()));
        match self {
            Self::AllNodes(kind) => of_nodes(*kind, items),
            Self::Nodes(kind, nodes) => of_nodes(*kind, &Vec::from_iter(items.iter().map(|&at| nodes[at as usize]))),
            Self::Edges(set, all, contrast) => {
                let pairs = Vec::from_iter(items.iter().map(|&item| all[item as usize]));
                let negatives = contrast.of((items, all.len()), &pairs, times.as_deref(), !key);
                let (senders, receivers): (Vec<_>, Vec<_>) =
                    pairs.iter().chain(&negatives).map(|&[a, b]| (a, b)).unzip();
                let kinds @ [from, to] = sampler.graph.edge_sets()[*set].node_sets();
                let seeds = Seeds::new(&senders, key).of_kind(from).and(to, &receivers).hiding_between(kinds, &pairs);
                sample(Seeds { predicts_hidden: true, ..seeds })
            }
        }
    }
}

impl Contrast {
    /// One for each of the `pairs`, then a second for each, and so on. Those are the `items` of so many.
    fn of(
        &self,
        (items, count): (&[u32], usize),
        pairs: &[[u32; 2]],
        times: Option<&[i64]>,
        key: u64,
    ) -> Vec<[u32; 2]> {
        let places = |each: usize| (0..each).flat_map(|round| (0..pairs.len()).map(move |at| (round, at)));
        match (self, times) {
            (Self::None, _) => Vec::new(),
            (Self::Given(given), _) => {
                let each = given.len() / count;
                places(each).map(|(round, at)| given[items[at] as usize * each + round]).collect()
            }
            (Self::Drawn(each, negatives), None) => {
                let mut random = Random::new(key);
                places(*each).map(|(_, at)| negatives.draw(pairs[at][0], &mut random)).collect()
            }
            // Each has its own key, since the numbers that it takes depend on its time.
            (Self::Drawn(each, negatives), Some(times)) => {
                let random = |round: usize, at: usize| Random::new(part(part(key, round as u64), at as u64));
                places(*each)
                    .map(|(round, at)| negatives.draw_at(pairs[at][0], times[at], &mut random(round, at)))
                    .collect()
            }
        }
    }
}
