//! The part of a graph that the nodes of one sample may see.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::{Csr, Degree, Graph};

/// A graph's edges in the order in which they come to be seen, so that the past of a node is the first of its edges.
///
/// Its parts are worked out on first use.
#[derive(Debug)]
pub struct Timeline {
    graph: Arc<Graph>,
    /// If the nodes have times: an edge is then never older than its sender.
    delayed: OnceLock<Csr>,
    /// A receiver's degree once it has each of its edges.
    degrees: OnceLock<Vec<Degree>>,
}

impl Timeline {
    pub fn new(graph: Arc<Graph>) -> Self {
        Self { graph, delayed: OnceLock::new(), degrees: OnceLock::new() }
    }

    fn csr(&self) -> &Csr {
        let Some(births) = self.graph.nodes().times() else { return self.graph.edges().csr() };
        // Outside the lock: a thread that waited for its helpers there could take up work that waits for the lock.
        self.delayed.get().unwrap_or_else(|| {
            let delayed = self.graph.edges().csr().no_older_than_senders(births);
            self.delayed.get_or_init(|| delayed)
        })
    }

    fn degrees(&self) -> &[Degree] {
        let csr = self.csr();
        let of_node = |node| csr.running_degrees(node, true, csr.edges_into(node));
        self.degrees.get_or_init(|| (0..self.graph.num_nodes() as u32).flat_map(of_node).collect())
    }
}

/// The edges that one node may see, as positions in the [`View`]'s lists.
pub enum Seen {
    First(std::ops::Range<usize>),
    Listed(Vec<usize>),
}

impl Seen {
    pub fn len(&self) -> usize {
        match self {
            Self::First(edges) => edges.len(),
            Self::Listed(edges) => edges.len(),
        }
    }

    #[inline]
    pub fn at(&self, rank: usize) -> usize {
        match self {
            Self::First(edges) => edges.start + rank,
            Self::Listed(edges) => edges[rank],
        }
    }
}

/// The graph without the edges that are hidden, and for each node without those that are as late as its seed.
#[derive(Debug)]
pub struct View {
    timeline: Arc<Timeline>,
    /// The seeds' distinct times, ascending. An *era* is a position in them, or 0 if there are none.
    times: Option<Vec<i64>>,
    /// The senders that are hidden from each receiver in each era, ascending.
    hidden: FxHashMap<(u32, u32), Vec<u32>>,
    /// Otherwise those of era 0 are hidden in all.
    hides_by_era: bool,
}

impl View {
    /// With `by_time`, each of the `pairs` is hidden only at the time in its position.
    pub fn new(timeline: Arc<Timeline>, times: Option<&[i64]>, pairs: &[[u32; 2]], by_time: bool) -> Self {
        let of_pairs = times.filter(|_| by_time);
        let mut times = times.map(<[i64]>::to_vec);
        if let Some(times) = &mut times {
            times.sort_unstable();
            times.dedup();
        }
        let mut view = Self { timeline, times, hidden: FxHashMap::default(), hides_by_era: of_pairs.is_some() };
        for (at, &[a, b]) in pairs.iter().enumerate() {
            let era = of_pairs.map_or(0, |times| view.era(times[at]));
            view.hidden.entry((a, era)).or_default().push(b);
            view.hidden.entry((b, era)).or_default().push(a);
        }
        view.hidden.values_mut().for_each(|senders| senders.sort_unstable());
        view
    }

    pub fn csr(&self) -> &Csr {
        if self.times.is_some() { self.timeline.csr() } else { self.timeline.graph.edges().csr() }
    }

    pub fn era(&self, time: i64) -> u32 {
        self.times.as_ref().map_or(0, |times| times.partition_point(|&other| other < time) as u32)
    }

    pub fn time(&self, era: u32) -> Option<i64> {
        self.times.as_ref().map(|times| times[era as usize])
    }

    /// `csr` is this view's.
    #[inline]
    pub fn edges_into(&self, csr: &Csr, node: u32, era: u32) -> Seen {
        let mut edges = csr.edges_into(node);
        if let Some((times, now)) = csr.times.as_ref().zip(self.time(era)) {
            edges.end = edges.start + times[edges.clone()].partition_point(|&time| time < now);
        }
        match self.hidden_from(node, era) {
            Some(hidden) => Seen::Listed(edges.filter(|&at| hidden.binary_search(&csr.senders[at]).is_err()).collect()),
            None => Seen::First(edges),
        }
    }

    fn hidden_from(&self, node: u32, era: u32) -> Option<&Vec<u32>> {
        self.hidden.get(&(node, if self.hides_by_era { era } else { 0 }))
    }

    fn degree(&self, csr: &Csr, node: u32, era: u32) -> Degree {
        if self.times.is_none() && self.hidden_from(node, era).is_none() {
            return self.timeline.graph.edges().degrees()[node as usize];
        }
        let last = match self.edges_into(csr, node, era) {
            Seen::First(edges) => edges.last().map(|last| self.timeline.degrees()[last]),
            Seen::Listed(edges) => csr.running_degrees(node, true, edges.into_iter()).last(),
        };
        last.unwrap_or_default()
    }
}

/// The degrees of a sample's nodes, of all the edges that they may see: none that is hidden or too late, and those
/// that were not drawn too. They are worked out on first use.
#[derive(Debug)]
pub struct Degrees {
    view: View,
    pub(crate) nodes: Vec<u32>,
    eras: Vec<u32>,
    found: OnceLock<Vec<Degree>>,
}

impl Degrees {
    pub(crate) fn new(view: View, nodes: Vec<u32>, eras: Vec<u32>) -> Self {
        Self { view, nodes, eras, found: OnceLock::new() }
    }

    /// One for each node of the sample, of which a block's senders are the first.
    pub fn get(&self) -> &[Degree] {
        let csr = self.view.csr();
        let degree = |(&node, &era)| self.view.degree(csr, node, era);
        self.found.get_or_init(|| self.nodes.iter().zip(&self.eras).map(degree).collect())
    }
}
