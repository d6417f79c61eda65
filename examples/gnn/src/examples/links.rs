//! Pairs of nodes as examples: class 1 if they have an edge, and 0 if not.

use std::iter::repeat_n;

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter::Edges;
use burn_scatter_data::{Dataset, Direction, KnownEdges, Split};

use super::{Batch, Examples, Items, Store, Targets, ids, whole_graph};
use crate::model::Model;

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
    training: Option<(Dataset, KnownEdges)>,
}

impl Links {
    pub fn pairs_of(&self, items: &[u32]) -> impl Iterator<Item = [u32; 2]> {
        items.iter().map(|&item| self.pairs[item as usize])
    }

    pub(super) fn items(&self, pairs: impl Iterator<Item = [u32; 2]>, nodes: usize, device: &Device) -> Result<Items> {
        let (senders, receivers): (Vec<_>, Vec<_>) = pairs.map(Into::into).unzip();
        let pairs = Edges::new(ids(&senders, device), ids(&receivers, device), nodes)?;
        Ok(Items::Pairs { pairs, is_directed: self.is_directed })
    }
}

impl Examples {
    /// Holds out some edges, each with one negative. Only the others carry messages, and they are what trains.
    pub(crate) fn links(
        mut data: Dataset,
        direction: Direction,
        seed: u64,
        model: Model,
        fanouts: Option<&[usize]>,
        device: &Device,
    ) -> Result<(Self, Split)> {
        let (nodes, is_directed) = (data.features.rows(), direction == Direction::Directed);
        let edges = Split::edges(&data.senders, &data.receivers, HELD_OUT, seed)?;
        ensure!(!edges.validation.is_empty() && !edges.test.is_empty(), "there are too few edges to hold some out");
        let all = KnownEdges::new(&data.senders, &data.receivers, nodes, direction)?;

        let (mut pairs, mut labels, mut split) = (Vec::new(), Vec::new(), Split::default());
        let parts = [
            (&edges.train, &mut split.train),
            (&edges.validation, &mut split.validation),
            (&edges.test, &mut split.test),
        ];
        for (part, (edges, items)) in (0..).zip(parts) {
            let positives = pairs_of(&data, edges, is_directed);
            let (senders, receivers) =
                all.negatives(if part == 0 { 0 } else { positives.len() }, stream(seed, part))?;
            labels.extend(repeat_n(Some(1), positives.len()).chain(repeat_n(Some(0), senders.len())));
            items.extend(pairs.len() as u32..labels.len() as u32);
            pairs.extend(positives.into_iter().chain(senders.into_iter().zip(receivers).map(<[u32; 2]>::from)));
        }

        drop(all);
        keep_edges(&mut data, &edges.train);
        let (features, mut training) = (data.features.take(), None);
        if fanouts.is_none() {
            training = Some((data.clone(), KnownEdges::new(&data.senders, &data.receivers, nodes, direction)?));
        }
        data.features = features;
        let (targets, links) = (Targets::classes(2, labels), Some(Links { pairs, is_directed, training }));
        Ok((Self { targets, links, ..Self::new(data, model, fanouts, device)? }, split))
    }

    /// What an epoch of links trains on: some edges that are hidden from the graph, and as many negatives.
    pub(crate) fn hidden_links(&self, seed: u64, epoch: usize) -> Result<Batch> {
        let (Store::Nodes { features, .. }, Some(links @ Links { training: Some((graph, known)), .. })) =
            (&self.store, &self.links)
        else {
            bail!("these are no links of a whole graph")
        };
        let [for_edges, for_negatives] = [1, 2].map(|draw| stream(seed, 2 * epoch as u64 + draw));
        let edges = Split::edges(&graph.senders, &graph.receivers, [0.0, HIDDEN], for_edges)?;
        let positives = pairs_of(graph, &edges.test, links.is_directed);
        let (senders, receivers) = known.negatives(positives.len(), for_negatives)?;
        let negatives = senders.into_iter().zip(receivers).map(Into::into);
        let mut shown = graph.clone();
        keep_edges(&mut shown, &edges.train);
        Ok(Batch {
            features: features.clone(),
            layers: vec![whole_graph(&shown, self.model, &self.device)?],
            goal: Some(Targets::of_pairs(positives.len()).goal(&self.device)),
            items: links.items(positives.into_iter().chain(negatives), features.dims()[0], &self.device)?,
        })
    }

    pub(crate) fn has_directed_links(&self) -> bool {
        self.links.as_ref().is_some_and(|links| links.is_directed)
    }
}

/// The seed of one of a run's draws, which is that of no other run's.
fn stream(seed: u64, draw: u64) -> u64 {
    seed.wrapping_add(draw << 32)
}

/// The ends of these edges, once for each pair.
fn pairs_of(data: &Dataset, edges: &[u32], is_directed: bool) -> Vec<[u32; 2]> {
    let ends = edges.iter().map(|&edge| [data.senders[edge as usize], data.receivers[edge as usize]]);
    let mut pairs: Vec<_> = ends.filter(|[sender, receiver]| is_directed || sender < receiver).collect();
    pairs.dedup();
    pairs
}

fn keep_edges(data: &mut Dataset, edges: &[u32]) {
    fn keep<T: Copy>(values: &mut Vec<T>, width: usize, rows: &[u32]) {
        *values = rows.iter().flat_map(|&row| &values[row as usize * width..][..width]).copied().collect();
    }
    keep(&mut data.senders, 1, edges);
    keep(&mut data.receivers, 1, edges);
    data.weights.iter_mut().for_each(|weights| keep(weights, 1, edges));
    data.edge_features.iter_mut().for_each(|rows| keep(&mut rows.values, rows.width, edges));
}
