//! Draws the neighbourhoods of seeds, hop by hop.

use std::ops::Range;
use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, Random, part};
use rayon::prelude::*;

use crate::draw::Drawn;
use crate::growing::{Chunk, Found, Growing};
use crate::view::{Eras, Hidden, Reached, Timeline, View};
use crate::{Csr, EdgeSet, Error, Graph, NodeSet, Sample, Seeds};

/// How many receivers one task draws for.
const CHUNK: usize = 512;

/// Samples the neighbourhoods of seed nodes without replacement, on all cores. It is cheap to clone.
///
/// The cost of a sample depends on its own size, not on the size of the graph. The result depends only on the
/// [`Seeds`]. It is the same as if the hidden or too recent edges had been deleted from the graph.
#[derive(Debug, Clone)]
pub struct Sampler {
    pub(crate) graph: Arc<Graph>,
    /// One for each set of edges.
    relations: Vec<Relation>,
    hops: usize,
    choice: Choice,
}

#[derive(Debug, Clone)]
struct Relation {
    timeline: Arc<Timeline>,
    /// The positions of the senders' set and of the receivers'.
    kinds: [usize; 2],
    fanouts: Arc<[usize]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Choice {
    Evenly,
    ByWeight,
    MostRecent,
}

impl Sampler {
    /// The fan-out that selects all neighbours.
    pub const ALL: usize = usize::MAX;

    /// Creates a sampler that draws uniformly, with one fan-out for each layer of the model.
    ///
    /// Each seed gets up to `fanouts[0]` neighbours, each newly reached node gets up to `fanouts[1]`, and so on. In a
    /// graph with several edge sets, the fan-outs apply to each set separately.
    pub fn new(graph: impl Into<Arc<Graph>>, fanouts: &[usize]) -> Self {
        let graph = graph.into();
        let relation = |(at, edges): (usize, &EdgeSet)| {
            let kind = |name| graph.node_sets().iter().position(|nodes| nodes.name() == name);
            let kinds = edges.node_sets().map(|name| kind(name).expect("a graph has the nodes of its edges"));
            Relation { timeline: Timeline::new(graph.clone(), at, kinds).into(), kinds, fanouts: fanouts.into() }
        };
        let relations = graph.edge_sets().iter().enumerate().map(relation).collect();
        Self { graph, relations, hops: fanouts.len(), choice: Choice::Evenly }
    }

    /// Sets separate fan-outs for the edge set named `edges`. A fan-out of 0 skips that set in that hop.
    ///
    /// # Errors
    ///
    /// An unknown name, or a different number of fan-outs than [`Sampler::new`] was given.
    pub fn with_fanouts(mut self, edges: &str, fanouts: &[usize]) -> Result<Self, Error> {
        let operation = Operation("Sampler::with_fanouts");
        operation.check_len("fanouts", fanouts.len(), self.hops, "hop")?;
        let at = operation.find(edges, self.graph.edge_sets().iter().map(EdgeSet::name))?;
        self.relations[at].fanouts = fanouts.into();
        Ok(self)
    }

    /// Draws each edge with a probability proportional to its weight (see [`Graph::with_weights`]). An edge of weight 0
    /// is never drawn. An edge set without weights is sampled uniformly.
    ///
    /// The cost for a node is then proportional to its degree instead of the fan-out.
    ///
    /// # Errors
    ///
    /// A graph without weights.
    pub fn by_weight(self) -> Result<Self, Error> {
        let has_weights = self.graph.edge_sets().iter().any(|edges| edges.csr().weights.is_some());
        Operation("Sampler::by_weight").ensure(has_weights, || "the graph has no weights".into())?;
        Ok(Self { choice: Choice::ByWeight, ..self })
    }

    /// Selects the most recent edges that a node may see, instead of random ones. Among edges with equal times, the
    /// last ones are selected.
    ///
    /// If an edge's sender has a later time than the edge, the sender's time counts. An edge set is sampled uniformly
    /// if neither its edges nor its senders have times.
    ///
    /// # Errors
    ///
    /// A graph without times.
    pub fn most_recent(self) -> Result<Self, Error> {
        Operation("Sampler::most_recent").ensure(self.has_times(), || "the graph has no times".into())?;
        Ok(Self { choice: Choice::MostRecent, ..self })
    }

    /// The graph.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// Draws a block for each fan-out and each set of edges.
    ///
    /// # Errors
    ///
    /// - A node is out of range.
    /// - A kind is unknown, or the graph has several kinds and the seeds name none.
    /// - The number of times differs from the number of seeds, or the graph has no times.
    pub fn sample(&self, seeds: Seeds) -> Result<Sample, Error> {
        let operation = Operation("Sampler::sample");
        let count = |kind| self.kind(operation, kind).map(|at| self.graph.node_sets()[at].count());
        operation.check_ids("seeds", seeds.nodes, count(seeds.kind)?)?;
        if let Some((kind, nodes)) = seeds.others {
            operation.check_ids("seeds", nodes, count(Some(kind))?)?;
        }
        for end in (0..2).filter(|_| !seeds.hidden.is_empty()) {
            let nodes = Vec::from_iter(seeds.hidden.iter().map(|pair| pair[end]));
            operation.check_ids("hidden", &nodes, count(seeds.hidden_kinds.map(|kinds| kinds[end]))?)?;
        }
        seeds.times.map_or(Ok(()), |times| self.check_times(operation, times, seeds.len()))?;
        Ok(self.sample_checked(seeds))
    }

    /// The position of the set of nodes with this name, or else of the only one.
    pub(crate) fn kind(&self, operation: Operation, name: Option<&str>) -> Result<usize, Error> {
        let names = self.graph.node_sets().iter().map(NodeSet::name);
        match name {
            Some(name) => operation.find(name, names),
            None if names.len() == 1 => Ok(0),
            None => Err(operation.error(format!(
                "name the nodes' kind with `Seeds::of_kind` or `Seeds::hiding_between`; the kinds are {:?}",
                Vec::from_iter(names)
            ))),
        }
    }

    pub(crate) fn check_times(&self, operation: Operation, times: &[i64], seeds: usize) -> Result<(), Error> {
        operation.ensure(self.has_times(), || "the seeds have times, but the graph has none".into())?;
        operation.check_len("times", times.len(), seeds, "seed")
    }

    fn has_times(&self) -> bool {
        let of_edges = self.graph.edge_sets().iter().any(|edges| edges.csr().times.is_some());
        of_edges || self.graph.node_sets().iter().any(|nodes| nodes.times().is_some())
    }

    pub(crate) fn sample_checked(&self, seeds: Seeds) -> Sample {
        let kind = |name| self.kind(Operation("Sampler::sample"), name).expect("the seeds were checked");
        let eras = Arc::new(Eras::new(seeds.times));
        let hidden_kinds =
            (!seeds.hidden.is_empty()).then(|| [0, 1].map(|end| kind(seeds.hidden_kinds.map(|it| it[end]))));
        let view = |Relation { timeline, kinds, .. }: &Relation| {
            let hidden = Hidden::new(&seeds, hidden_kinds, *kinds, timeline.has_own_times(), &eras);
            View::new(timeline.clone(), eras.clone(), hidden, self.choice == Choice::MostRecent)
        };
        let views: Vec<_> = self.relations.iter().map(view).collect();

        let mut found: Vec<_> = self.graph.node_sets().iter().map(|_| Found::default()).collect();
        let (first, others) = ((kind(seeds.kind), seeds.nodes), seeds.others.map(|(name, it)| (kind(Some(name)), it)));
        let listed =
            [first].into_iter().chain(others).flat_map(|(kind, nodes)| nodes.iter().map(move |&it| (kind, it)));
        let place = |(seed, (kind, node)): (usize, (usize, u32))| {
            found[kind].position(node, seeds.times.map_or(0, |times| eras.of(times[seed])))
        };
        let positions = listed.enumerate().map(place).collect();

        // A node that two seeds reach in different hops would get one of their fan-outs, so then each has its own copy.
        let copies_nodes =
            seeds.times.is_some() && self.relations.iter().any(|it| it.fanouts.iter().any(|&n| n != it.fanouts[0]));
        let mut edges: Vec<_> = self.relations.iter().map(|_| Growing::default()).collect();
        let mut reached: Vec<_> = found.iter().map(|found| vec![found.nodes.len()]).collect();
        for hop in 0..self.hops {
            found.iter_mut().filter(|_| copies_nodes).for_each(|found| found.positions.clear());
            for (at, (edges, view)) in edges.iter_mut().zip(&views).enumerate() {
                let Relation { kinds: [from, to], ref fanouts, .. } = self.relations[at];
                // The first set has the seeds' own key, which the results of plain graphs follow from.
                let key = if at == 0 { seeds.key } else { part(!seeds.key, at as u64) };
                let chunks = self.draw(&found[to], edges.offsets.len() - 1..reached[to][hop], fanouts[hop], view, key);
                edges.extend(chunks, &mut found, [from, to], self.graph.node_sets()[from].count());
            }
            reached.iter_mut().zip(&found).for_each(|(reached, found)| reached.push(found.nodes.len()));
        }

        let nodes: Vec<_> =
            found.into_iter().map(|Found { nodes, eras, .. }| Arc::new(Reached { nodes, eras })).collect();
        let finish =
            |((edges, view), relation): ((Growing, View), &Relation)| edges.finish(view, relation.kinds, &nodes);
        let edges = edges.into_iter().zip(views).zip(&self.relations).map(finish).collect();
        Sample {
            graph: self.graph.clone(),
            seeds: positions,
            first_seeds: seeds.nodes.len(),
            seed_kinds: [first.0, others.unwrap_or(first).0],
            nodes,
            eras,
            reached,
            edges,
        }
    }

    /// For these of the nodes that were found.
    fn draw(&self, found: &Found, receivers: Range<usize>, fanout: usize, view: &View, key: u64) -> Vec<Chunk> {
        let csr = view.csr();
        let chunks = found.nodes[receivers.clone()].par_chunks(CHUNK).zip(found.eras[receivers].par_chunks(CHUNK));
        let draw = |(nodes, eras): (&[u32], &[u32])| {
            let (mut drawn, mut ends) = (Drawn::default(), Vec::new());
            for (&node, &era) in nodes.iter().zip(eras) {
                // By the time itself, since its era depends on the other seeds.
                let key = view.time(era).into_iter().fold(part(key, node.into()), |key, time| part(key, time as u64));
                match (self.choice, view.edges_into(csr, node, era), csr) {
                    _ if fanout == 0 => {}
                    (Choice::ByWeight, edges, Csr { weights: Some(weights), .. }) => {
                        drawn.by_weight(&edges, weights, fanout, Random::new(key))
                    }
                    (Choice::MostRecent, edges, Csr { times: Some(_), .. }) => drawn.latest(&edges, fanout),
                    (_, edges, _) => drawn.evenly(&edges, fanout, Random::new(key)),
                }
                ends.push(drawn.edges.len());
            }
            // In a loop of their own, the reads that miss the cache overlap.
            Chunk { senders: drawn.edges.iter().map(|&edge| csr.senders[edge as usize]).collect(), drawn, ends }
        };
        chunks.map(draw).collect()
    }
}
