//! Pairs of nodes as examples: class 1 if they have an edge, and 0 if not.

use std::iter::repeat_n;

use anyhow::{Result, ensure};
use burn::tensor::{Device, Tensor};
use burn_scatter::Edges;
use burn_scatter_data::{Dataset, Direction, KnownEdges, Split};

use super::{Batch, Examples, Goal, Items, Store, Targets, ids};
use crate::model::Model;

/// The shares of the edges that validate and test, as in Kipf and Welling (2016).
const HELD_OUT: [f64; 2] = [0.05, 0.1];

pub struct Links {
    pub pairs: Vec<[u32; 2]>,
    nodes: usize,
    pub is_directed: bool,
    /// The edges that train. Training must not know the others, even as what no negative may be.
    known: KnownEdges,
}

impl Links {
    pub(super) fn items(&self, pairs: impl Iterator<Item = [u32; 2]>, device: &Device) -> Result<Items> {
        let (senders, receivers): (Vec<_>, Vec<_>) = pairs.map(Into::into).unzip();
        let pairs = Edges::new(ids(&senders, device), ids(&receivers, device), self.nodes)?;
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
        device: &Device,
    ) -> Result<(Self, Split)> {
        let (nodes, is_directed) = (data.features.rows, direction == Direction::Directed);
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
            let ends = edges.iter().map(|&edge| [data.senders[edge as usize], data.receivers[edge as usize]]);
            let mut positives: Vec<_> = ends.filter(|[sender, receiver]| is_directed || sender < receiver).collect();
            positives.dedup();
            let (senders, receivers) =
                all.negatives(if part == 0 { 0 } else { positives.len() }, stream(seed, part))?;
            labels.extend(repeat_n(Some(1), positives.len()).chain(repeat_n(Some(0), senders.len())));
            items.extend(pairs.len() as u32..labels.len() as u32);
            pairs.extend(positives.into_iter().chain(senders.into_iter().zip(receivers).map(<[u32; 2]>::from)));
        }

        keep_rows(&mut data.senders, 1, &edges.train);
        keep_rows(&mut data.receivers, 1, &edges.train);
        data.weights.iter_mut().for_each(|weights| keep_rows(weights, 1, &edges.train));
        data.edge_features.iter_mut().for_each(|rows| keep_rows(&mut rows.values, rows.width, &edges.train));
        let known = KnownEdges::new(&data.senders, &data.receivers, nodes, direction)?;
        let mut examples = Self { targets: Targets::classes(2, labels), ..Self::new(&data, model, device)? };
        if let Store::Nodes { links, .. } = &mut examples.store {
            *links = Some(Links { pairs, nodes, is_directed, known });
        }
        Ok((examples, split))
    }

    /// For links, these edges and as many negatives, which are new in each epoch.
    pub(crate) fn with_negatives(&self, edges: &[u32], seed: u64, epoch: usize) -> Result<Batch> {
        let Store::Nodes { features, graph, links: Some(links) } = &self.store else { return self.batch(edges) };
        let (senders, receivers) = links.known.negatives(edges.len(), stream(seed, 2 + epoch as u64))?;
        let negatives = senders.into_iter().zip(receivers).map(Into::into);
        let items = links.items(edges.iter().map(|&edge| links.pairs[edge as usize]).chain(negatives), &self.device)?;
        let labels: Vec<_> = repeat_n(1, edges.len()).chain(repeat_n(0, edges.len())).collect();
        let goal = Goal::Classes { labels: Tensor::from_data(labels.as_slice(), &self.device), log_priors: None };
        Ok(Batch { features: features.clone(), graph: graph.clone(), items, goal })
    }

    pub(crate) fn has_directed_links(&self) -> bool {
        matches!(&self.store, Store::Nodes { links: Some(links), .. } if links.is_directed)
    }
}

/// The seed of one of a run's draws, which is that of no other run's.
fn stream(seed: u64, draw: u64) -> u64 {
    seed.wrapping_add(draw << 32)
}

fn keep_rows<T: Copy>(values: &mut Vec<T>, width: usize, rows: &[u32]) {
    *values = rows.iter().flat_map(|&row| &values[row as usize * width..][..width]).copied().collect();
}
