//! Draws the neighbourhoods of seeds, hop by hop.

use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, Random, part, picked};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::draw::Drawn;
use crate::view::{Timeline, View};
use crate::{Csr, Degrees, Error, Graph, Sample};

/// How many receivers one task draws for.
const CHUNK: usize = 512;

/// Draws neighbours in a plain graph, without replacement and on all cores. It is cheap to clone.
///
/// A sample costs what it holds, whatever the size of the graph, and depends only on its [`Seeds`]. It is
/// the same as from a graph without the edges that are hidden from them or too late for them.
#[derive(Debug, Clone)]
pub struct Sampler {
    pub(crate) graph: Arc<Graph>,
    timeline: Arc<Timeline>,
    fanouts: Arc<[usize]>,
    is_weighted: bool,
}

/// The nodes to draw around, and how.
#[derive(Debug, Clone, Copy)]
pub struct Seeds<'a> {
    nodes: &'a [u32],
    key: u64,
    times: Option<&'a [i64]>,
    hidden: &'a [[u32; 2]],
    /// Whether each pair is hidden only at the time of the seed in its position.
    hides_by_time: bool,
}

impl<'a> Seeds<'a> {
    /// These nodes, which may repeat. All random choices follow from `key`.
    pub fn new(nodes: &'a [u32], key: u64) -> Self {
        Self { nodes, key, times: None, hidden: &[], hides_by_time: false }
    }

    /// In every hop, draws only edges and senders that are strictly older than the seed's time. Seeds of different times
    /// share no node.
    pub fn before(self, times: &'a [i64]) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Draws no edge between the two nodes of any of these pairs, in either direction.
    pub fn hiding(self, pairs: &'a [[u32; 2]]) -> Self {
        Self { hidden: pairs, ..self }
    }

    /// The same for pairs that the first seeds are to predict. With times, none is hidden from seeds of another.
    pub(crate) fn predicting(self, pairs: &'a [[u32; 2]]) -> Self {
        Self { hides_by_time: true, ..self.hiding(pairs) }
    }
}

impl Sampler {
    /// The fan-out that takes all neighbours.
    pub const ALL: usize = usize::MAX;

    /// A seed gets up to `fanouts[0]` neighbours, each new one of those up to `fanouts[1]`, and so on, all evenly.
    pub fn new(graph: impl Into<Arc<Graph>>, fanouts: &[usize]) -> Self {
        let graph = graph.into();
        Self { timeline: Timeline::new(graph.clone()).into(), graph, fanouts: fanouts.into(), is_weighted: false }
    }

    /// Draws each next edge with a probability that follows its weight. A node then costs its degree.
    ///
    /// # Errors
    ///
    /// A graph without weights.
    pub fn by_weight(self) -> Result<Self, Error> {
        let operation = Operation("Sampler::by_weight");
        let has_weights = self.graph.plain(operation.0)?.1.csr().weights.is_some();
        operation.ensure(has_weights, || "the graph has no weights".into())?;
        Ok(Self { is_weighted: true, ..self })
    }

    /// The graph.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// Draws a block for each fan-out.
    ///
    /// # Errors
    ///
    /// A node out of range, times of another number than the seeds, times for a graph that has none, or a graph that
    /// is not plain.
    pub fn sample(&self, seeds: Seeds) -> Result<Sample, Error> {
        let operation = Operation("Sampler::sample");
        operation.check_ids("seeds", seeds.nodes, self.graph.plain(operation.0)?.0.count())?;
        operation.check_ids("hidden", seeds.hidden.as_flattened(), self.graph.num_nodes())?;
        seeds.times.map_or(Ok(()), |times| self.check_times(operation, times, seeds.nodes.len()))?;
        Ok(self.sample_checked(seeds))
    }

    pub(crate) fn check_times(&self, operation: Operation, times: &[i64], seeds: usize) -> Result<(), Error> {
        let has_times = self.graph.edges().csr().times.is_some() || self.graph.nodes().times().is_some();
        operation.ensure(has_times, || "the seeds have times, but the graph has none".into())?;
        operation.check_len("times", times.len(), seeds, "seed")
    }

    pub(crate) fn sample_checked(&self, seeds: Seeds) -> Sample {
        let view = View::new(self.timeline.clone(), seeds.times, seeds.hidden, seeds.hides_by_time);
        let mut found = Found::default();
        let era = |seed: usize| seeds.times.map_or(0, |times| view.era(times[seed]));
        let positions = seeds.nodes.iter().enumerate().map(|(seed, &node)| found.position(node, era(seed))).collect();
        let (csr, mut sampling_weights, mut is_partial) = (view.csr(), Vec::new(), false);
        let (mut reached, mut offsets, mut senders, mut edges) =
            (vec![found.nodes.len()], vec![0], Vec::new(), Vec::new());
        for &fanout in self.fanouts.iter() {
            let receivers = (offsets.len() - 1..found.nodes.len()).into_par_iter().step_by(CHUNK);
            let chunks: Vec<_> =
                receivers.map(|first| self.draw(&found, first, fanout, (&view, csr), seeds.key)).collect();
            let drawn = chunks.iter().map(|chunk| chunk.senders.len()).sum::<usize>();
            found.positions.reserve(drawn.min(self.graph.num_nodes()));
            senders.reserve(drawn);
            // One thread numbers the new nodes, so that their order is always the same.
            for chunk in chunks {
                let mut start = 0;
                for end in chunk.ends {
                    let era = found.eras[offsets.len() - 1];
                    senders.extend(chunk.senders[start..end].iter().map(|&node| found.position(node, era)));
                    offsets.push(u32::try_from(senders.len()).expect("a sample has fewer than 2³² edges"));
                    start = end;
                }
                edges.extend(chunk.drawn.edges);
                sampling_weights.extend(chunk.drawn.sampling_weights);
                is_partial |= chunk.drawn.is_partial;
            }
            reached.push(found.nodes.len());
        }
        let weights = csr.weights.as_ref().map(|weights| picked(weights, &edges));
        edges.par_iter_mut().with_min_len(1 << 14).for_each(|edge| *edge = csr.id(*edge));
        Sample {
            graph: self.graph.clone(),
            degrees: Degrees::new(view, found.nodes, found.eras).into(),
            seeds: positions,
            reached,
            offsets,
            senders,
            edges,
            weights,
            sampling_weights: is_partial.then_some(sampling_weights),
        }
    }

    /// For a chunk of the nodes that were found, from the `first`.
    fn draw(&self, found: &Found, first: usize, fanout: usize, (view, csr): (&View, &Csr), key: u64) -> Chunk {
        let (mut drawn, mut ends) = (Drawn::default(), Vec::new());
        for (&node, &era) in found.nodes[first..].iter().zip(&found.eras[first..]).take(CHUNK) {
            // By the time itself, since its era depends on the other seeds.
            let key = view.time(era).into_iter().fold(part(key, node.into()), |key, time| part(key, time as u64));
            let (edges, random) = (view.edges_into(csr, node, era), Random::new(key));
            match csr.weights.as_ref().filter(|_| self.is_weighted) {
                Some(weights) => drawn.by_weight(&edges, weights, fanout, random),
                None => drawn.evenly(&edges, fanout, random),
            }
            ends.push(drawn.edges.len());
        }
        // In a loop of their own, the reads that miss the cache overlap.
        Chunk { senders: drawn.edges.iter().map(|&edge| csr.senders[edge as usize]).collect(), drawn, ends }
    }
}

struct Chunk {
    drawn: Drawn,
    senders: Vec<u32>,
    /// Where each receiver's edges end.
    ends: Vec<usize>,
}

/// The nodes so far, each in its era.
#[derive(Default)]
struct Found {
    nodes: Vec<u32>,
    eras: Vec<u32>,
    positions: FxHashMap<(u32, u32), u32>,
}

impl Found {
    fn position(&mut self, node: u32, era: u32) -> u32 {
        *self.positions.entry((node, era)).or_insert_with(|| {
            self.nodes.push(node);
            self.eras.push(era);
            self.nodes.len() as u32 - 1
        })
    }
}
