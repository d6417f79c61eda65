//! Draws the neighbourhoods of seeds, hop by hop.

use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, Random, part, picked};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Graph, Sample, draw};

/// How many receivers one task draws for.
const CHUNK: usize = 512;

/// Draws neighbours in a plain graph, without replacement and on all cores. It is cheap to clone.
///
/// A sample costs what it holds, whatever the size of the graph, and depends only on its [`Seeds`].
#[derive(Debug, Clone)]
pub struct Sampler {
    pub(crate) graph: Arc<Graph>,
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
}

impl<'a> Seeds<'a> {
    /// These nodes, which may repeat. All random choices follow from `key`.
    pub fn new(nodes: &'a [u32], key: u64) -> Self {
        Self { nodes, key, times: None, hidden: &[] }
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
}

impl Sampler {
    /// The fan-out that takes all neighbours.
    pub const ALL: usize = usize::MAX;

    /// A seed gets up to `fanouts[0]` neighbours, each new one of those up to `fanouts[1]`, and so on, all evenly.
    pub fn new(graph: impl Into<Arc<Graph>>, fanouts: &[usize]) -> Self {
        Self { graph: graph.into(), fanouts: fanouts.into(), is_weighted: false }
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
        let mut times = seeds.times.unwrap_or_default().to_vec();
        times.sort_unstable();
        times.dedup();
        let mut found = Found::default();
        let era = |seed: usize| seeds.times.map_or(0, |own| times.partition_point(|&time| time < own[seed]) as u32);
        let positions = seeds.nodes.iter().enumerate().map(|(seed, &node)| found.position(node, era(seed))).collect();
        let hidden = seeds.hidden.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
        let rules = Rules {
            key: seeds.key,
            times: &times,
            hiders: seeds.hidden.iter().flatten().copied().collect(),
            hidden: hidden.collect(),
        };

        let (mut reached, mut offsets, mut senders, mut edges) =
            (vec![found.nodes.len()], vec![0], Vec::new(), Vec::new());
        for &fanout in self.fanouts.iter() {
            let receivers = (offsets.len() - 1..found.nodes.len()).into_par_iter().step_by(CHUNK);
            let chunks: Vec<_> = receivers.map(|first| self.draw(&found, first, fanout, &rules)).collect();
            let drawn = chunks.iter().map(|chunk| chunk.edges.len()).sum::<usize>();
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
                edges.extend(chunk.edges);
            }
            reached.push(found.nodes.len());
        }
        let csr = self.graph.edges().csr();
        let weights = csr.weights.as_ref().map(|weights| picked(weights, &edges));
        edges.par_iter_mut().with_min_len(1 << 14).for_each(|edge| *edge = csr.id(*edge));
        Sample {
            graph: self.graph.clone(),
            nodes: found.nodes,
            seeds: positions,
            reached,
            offsets,
            senders,
            edges,
            weights,
        }
    }

    /// For a chunk of the nodes that were found, from the `first`.
    fn draw(&self, found: &Found, first: usize, fanout: usize, rules: &Rules) -> Drawn {
        let (graph, births, mut drawn) = (self.graph.edges().csr(), self.graph.nodes().times(), Drawn::default());
        for (&node, &era) in found.nodes[first..].iter().zip(&found.eras[first..]).take(CHUNK) {
            let (mut edges, now) = (graph.edges_into(node), rules.times.get(era as usize));
            if let Some((times, &now)) = graph.times.as_ref().zip(now) {
                edges.end = edges.start + times[edges.clone()].partition_point(|&time| time < now);
            }
            let hides = rules.hiders.contains(&node);
            let allowed = |edge: usize| {
                births.zip(now).is_none_or(|(births, &now)| births[graph.senders[edge] as usize] < now)
                    && !(hides && rules.hidden.contains(&[graph.senders[edge], node]))
            };
            let random = Random::new(part(rules.key, Found::key(node, era)));
            match graph.weights.as_ref().filter(|_| self.is_weighted) {
                Some(weights) => draw::by_weight(edges, weights, fanout, allowed, random, &mut drawn.edges),
                None => draw::evenly(edges, fanout, allowed, random, &mut drawn.edges),
            }
            drawn.ends.push(drawn.edges.len());
        }
        // In a loop of their own, the reads that miss the cache overlap.
        drawn.senders = drawn.edges.iter().map(|&edge| graph.senders[edge as usize]).collect();
        drawn
    }
}

/// What decides the edges that may be drawn.
struct Rules<'a> {
    key: u64,
    /// The seeds' distinct times, ascending. An era is a position in them, or 0 if there are none.
    times: &'a [i64],
    hidden: FxHashSet<[u32; 2]>,
    /// The nodes in those pairs.
    hiders: FxHashSet<u32>,
}

#[derive(Default)]
struct Drawn {
    /// Positions in the graph's sorted order.
    edges: Vec<u32>,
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
    fn key(node: u32, era: u32) -> u64 {
        u64::from(era) << 32 | u64::from(node)
    }

    fn position(&mut self, node: u32, era: u32) -> u32 {
        *self.positions.entry((node, era)).or_insert_with(|| {
            self.nodes.push(node);
            self.eras.push(era);
            self.nodes.len() as u32 - 1
        })
    }
}
