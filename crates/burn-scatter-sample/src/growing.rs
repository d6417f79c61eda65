//! A sample while it is drawn.

use std::sync::Arc;

use burn_scatter_graph::internal::picked;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Degrees;
use crate::draw::Drawn;
use crate::sample::SampledEdges;
use crate::view::{Reached, View};

/// What one task drew.
pub struct Chunk {
    pub drawn: Drawn,
    pub senders: Vec<u32>,
    /// Where each receiver's edges end.
    pub ends: Vec<usize>,
}

/// The edges so far of one set.
pub struct Growing {
    pub offsets: Vec<u32>,
    pub senders: Vec<u32>,
    pub drawn: Drawn,
}

impl Default for Growing {
    fn default() -> Self {
        Self { offsets: vec![0], senders: Vec::new(), drawn: Drawn::default() }
    }
}

impl Growing {
    /// One thread numbers the new nodes, so that their order is always the same. `most` is the size of their set.
    pub fn extend(&mut self, chunks: Vec<Chunk>, found: &mut [Found], [from, to]: [usize; 2], most: usize) {
        let drawn = chunks.iter().map(|chunk| chunk.senders.len()).sum::<usize>();
        found[from].positions.reserve(drawn.min(most));
        self.senders.reserve(drawn);
        for chunk in chunks {
            let mut start = 0;
            for end in chunk.ends {
                let receiver = self.offsets.len() - 1;
                let (own, era) = ((from == to).then_some(found[to].nodes[receiver]), found[to].eras[receiver]);
                // A self-loop stays one where nodes are copied.
                let position =
                    |&node: &u32| if own == Some(node) { receiver as u32 } else { found[from].position(node, era) };
                self.senders.extend(chunk.senders[start..end].iter().map(position));
                self.offsets.push(u32::try_from(self.senders.len()).expect("a sample has fewer than 2³² edges"));
                start = end;
            }
            self.drawn.edges.extend(chunk.drawn.edges);
            self.drawn.sampling_weights.extend(chunk.drawn.sampling_weights);
            self.drawn.is_partial |= chunk.drawn.is_partial;
        }
    }

    pub fn finish(self, view: View, kinds: [usize; 2], nodes: &[Arc<Reached>]) -> SampledEdges {
        let (Drawn { edges: mut ids, sampling_weights, is_partial }, csr) = (self.drawn, view.csr());
        let weights = csr.weights.as_ref().map(|weights| picked(weights, &ids));
        ids.par_iter_mut().with_min_len(1 << 14).for_each(|edge| *edge = csr.id(*edge));
        SampledEdges {
            kinds,
            offsets: self.offsets,
            senders: self.senders,
            ids,
            weights,
            sampling_weights: is_partial.then_some(sampling_weights),
            degrees: Degrees::new(view, kinds.map(|kind| nodes[kind].clone())).into(),
        }
    }
}

/// The nodes so far of one set, each in its era.
#[derive(Default)]
pub struct Found {
    pub nodes: Vec<u32>,
    pub eras: Vec<u32>,
    pub positions: FxHashMap<(u32, u32), u32>,
}

impl Found {
    pub fn position(&mut self, node: u32, era: u32) -> u32 {
        *self.positions.entry((node, era)).or_insert_with(|| {
            self.nodes.push(node);
            self.eras.push(era);
            self.nodes.len() as u32 - 1
        })
    }
}
