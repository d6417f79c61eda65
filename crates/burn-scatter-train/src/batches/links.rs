//! Pairs of nodes as examples: class 1 if they have an edge, and 0 if not.

use std::iter::repeat_n;

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Direction, Graph, KnownEdges, NodeSet, Split};
use burn_scatter_gnn::{DeviceGraph, Features};

use super::batch::{Batch, Items};
use super::targets::Targets;
use crate::model::{Input, LinkEnds};

/// The shares of the edges that validate and test, as in Kipf and Welling (2016).
const HELD_OUT: [f64; 2] = [0.05, 0.1];
/// The share of the training edges that an epoch predicts from the others. A network that is shown the edges that it
/// is to predict learns to recognise them, and not to find new ones.
const HIDDEN: f64 = 0.3;

pub struct Links {
    pairs: Vec<[u32; 2]>,
    pub is_directed: bool,
    /// Unless the graph is sampled: the edges that train, without features of nodes, and as what no negative may be.
    /// Training must not know the others, even for that.
    training: Option<(Graph, KnownEdges)>,
}

impl Links {
    /// Holds out some edges, each with one negative. Only the others stay in the graph, and they are what trains.
    pub fn hold_out(
        graph: &mut Graph,
        direction: Direction,
        seed: u64,
        is_sampled: bool,
    ) -> Result<(Self, Targets, Split)> {
        let (nodes, ends, is_directed) = (graph.num_nodes(), ends(graph), direction == Direction::Directed);
        let edges = Split::edges(&ends[0], &ends[1], HELD_OUT, seed)?;
        ensure!(!edges.validation.is_empty() && !edges.test.is_empty(), "there are too few edges to hold some out");
        let all = KnownEdges::new(&ends[0], &ends[1], nodes, direction)?;

        let (mut pairs, mut labels, mut split) = (Vec::new(), Vec::new(), Split::default());
        let parts = [&edges.train, &edges.validation, &edges.test];
        for ((part, edges), items) in (0..).zip(parts).zip([&mut split.train, &mut split.validation, &mut split.test]) {
            let positives = pairs_of(&ends, edges, is_directed);
            let (senders, receivers) =
                all.negatives(if part == 0 { 0 } else { positives.len() }, stream(seed, part))?;
            labels.extend(repeat_n(Some(1), positives.len()).chain(repeat_n(Some(0), senders.len())));
            items.extend(pairs.len() as u32..labels.len() as u32);
            pairs.extend(positives.into_iter().chain(senders.into_iter().zip(receivers).map(<[u32; 2]>::from)));
        }

        drop((all, ends));
        *graph = graph.select_edges(&edges.train)?;
        let training = (!is_sampled).then(|| {
            let bare = Graph::from_sets(vec![NodeSet::new(graph.nodes().name(), nodes)], graph.edge_sets().to_vec())?;
            anyhow::Ok((bare, KnownEdges::new(&graph.edges().senders(), &graph.edges().receivers(), nodes, direction)?))
        });
        Ok((Self { pairs, is_directed, training: training.transpose()? }, Targets::classes(2, labels), split))
    }

    pub fn pairs_of(&self, items: &[u32]) -> Vec<[u32; 2]> {
        items.iter().map(|&item| self.pairs[item as usize]).collect()
    }

    pub fn items(&self, pairs: &[[u32; 2]], nodes: usize, device: &Device) -> Result<Items> {
        Ok(Items::Pairs { pairs: LinkEnds::edges(pairs, nodes, device)?, is_directed: self.is_directed })
    }

    /// What an epoch trains on: some edges that are hidden from the graph, and as many negatives.
    pub fn hidden(&self, features: Features, seed: u64, epoch: usize, device: &Device) -> Result<Batch> {
        let (graph, known) = self.training.as_ref().context("these are no links of a whole graph")?;
        let ([for_edges, for_negatives], ends) =
            ([1, 2].map(|draw| stream(seed, 2 * epoch as u64 + draw)), ends(graph));
        let edges = Split::edges(&ends[0], &ends[1], [0.0, HIDDEN], for_edges)?;
        let mut pairs = pairs_of(&ends, &edges.test, self.is_directed);
        let (senders, receivers) = known.negatives(pairs.len(), for_negatives)?;
        let goal = Some(Targets::of_pairs(pairs.len()).goal(device));
        pairs.extend(senders.into_iter().zip(receivers).map(<[u32; 2]>::from));
        let shown = DeviceGraph::new(graph.select_edges(&edges.train)?, device)?;
        let input = Input { features, edges: vec![shown.edges().clone()], graphs: None };
        Ok(Batch { input, items: self.items(&pairs, graph.num_nodes(), device)?, goal })
    }
}

/// The seed of one of a run's draws, which is that of no other run's.
fn stream(seed: u64, draw: u64) -> u64 {
    seed.wrapping_add(draw << 32)
}

fn ends(graph: &Graph) -> [Vec<u32>; 2] {
    [graph.edges().senders(), graph.edges().receivers()]
}

/// The ends of these edges, once for each pair.
fn pairs_of([senders, receivers]: &[Vec<u32>; 2], edges: &[u32], is_directed: bool) -> Vec<[u32; 2]> {
    let ends = edges.iter().map(|&edge| [senders[edge as usize], receivers[edge as usize]]);
    let mut pairs: Vec<_> = ends.filter(|[from, to]| from < to || (is_directed && from > to)).collect();
    pairs.sort_unstable_by_key(|&[sender, receiver]| [receiver, sender]);
    pairs.dedup();
    pairs
}
