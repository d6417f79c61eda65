//! The part of a set of edges that the nodes of one sample may see.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::{Csr, Degree, EdgeSet, Graph, Seeds};

/// A set's edges in the order in which they come to be seen, so that the past of a node is the first of its edges.
///
/// Its parts are worked out on first use.
#[derive(Debug)]
pub struct Timeline {
    graph: Arc<Graph>,
    source: Source,
    /// The positions of the senders' set and of the receivers'.
    kinds: [usize; 2],
    /// If the senders have times: an edge is then never older than its sender.
    delayed: OnceLock<Csr>,
    /// A receiver's degree once it has each of its edges.
    degrees: OnceLock<Vec<Degree>>,
    reversed: OnceLock<Arc<Timeline>>,
}

#[derive(Debug)]
enum Source {
    /// A position among the graph's sets.
    Listed(usize),
    Reversed(Box<EdgeSet>),
}

impl Timeline {
    pub fn new(graph: Arc<Graph>, set: usize, kinds: [usize; 2]) -> Self {
        Self::of(graph, Source::Listed(set), kinds)
    }

    fn of(graph: Arc<Graph>, source: Source, kinds: [usize; 2]) -> Self {
        Self { graph, source, kinds, delayed: OnceLock::new(), degrees: OnceLock::new(), reversed: OnceLock::new() }
    }

    pub fn has_own_times(&self) -> bool {
        self.edges().csr().times.is_some()
    }

    fn edges(&self) -> &EdgeSet {
        match &self.source {
            Source::Listed(at) => &self.graph.edge_sets()[*at],
            Source::Reversed(edges) => edges,
        }
    }

    fn csr(&self) -> &Csr {
        match self.graph.node_sets()[self.kinds[0]].times() {
            Some(births) => unlocked(&self.delayed, || self.edges().csr().no_older_than_senders(births)),
            None => self.edges().csr(),
        }
    }

    fn reversed(&self) -> &Arc<Self> {
        let ([from, to], edges) = (self.kinds, self.edges());
        let source = || Source::Reversed(edges.reversed(edges.name()).into());
        unlocked(&self.reversed, || Self::of(self.graph.clone(), source(), [to, from]).into())
    }

    fn degrees(&self) -> &[Degree] {
        let (csr, edges) = (self.csr(), self.edges());
        let of_node = |node| csr.running_degrees(node, edges.has_one_set(), csr.edges_into(node));
        self.degrees.get_or_init(|| (0..edges.node_counts()[1] as u32).flat_map(of_node).collect())
    }
}

/// Makes the value outside the lock: a thread that waited for its helpers there could take up work that waits for the
/// lock.
fn unlocked<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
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

/// The seeds' distinct times, ascending. An *era* is a position in them, or 0 if there are none.
#[derive(Debug)]
pub struct Eras(Option<Vec<i64>>);

impl Eras {
    pub fn new(times: Option<&[i64]>) -> Self {
        let mut times = times.map(<[i64]>::to_vec);
        if let Some(times) = &mut times {
            times.sort_unstable();
            times.dedup();
        }
        Self(times)
    }

    pub fn time(&self, era: u32) -> Option<i64> {
        self.0.as_ref().map(|times| times[era as usize])
    }

    pub fn of(&self, time: i64) -> u32 {
        self.0.as_ref().map_or(0, |times| times.partition_point(|&other| other < time) as u32)
    }
}

/// The edges of one set that are hidden.
#[derive(Debug, Default)]
pub struct Hidden {
    /// The senders that are hidden from each receiver in each era, ascending.
    senders: FxHashMap<(u32, u32), Vec<u32>>,
    /// Otherwise those of era 0 are hidden in all.
    is_by_era: bool,
}

impl Hidden {
    /// `of_pairs` are the kinds of the nodes in the hidden pairs, and `of_edges` those of the set's ends.
    pub fn new(
        seeds: &Seeds,
        of_pairs: Option<[usize; 2]>,
        of_edges: [usize; 2],
        has_times: bool,
        eras: &Eras,
    ) -> Self {
        let times = seeds.times.filter(|_| seeds.predicts_hidden);
        let Some([a, b]) = of_pairs.filter(|_| times.is_none() || !has_times) else { return Self::default() };
        let ways = [([a, b], [0, 1]), ([b, a], [1, 0])].into_iter().filter(|way| way.0 == of_edges);
        let links = ways.flat_map(|(_, [from, to])| {
            let era = move |at: usize| times.map_or(0, |times| eras.of(times[at]));
            seeds.hidden.iter().enumerate().map(move |(at, pair)| (pair[from], pair[to], era(at)))
        });
        Self::of(links, times.is_some())
    }

    /// From each sender with its receiver and era.
    fn of(links: impl Iterator<Item = (u32, u32, u32)>, is_by_era: bool) -> Self {
        let mut senders = FxHashMap::<_, Vec<_>>::default();
        links.for_each(|(sender, receiver, era)| senders.entry((receiver, era)).or_default().push(sender));
        senders.values_mut().for_each(|senders| senders.sort_unstable());
        Self { senders, is_by_era }
    }

    fn reversed(&self) -> Self {
        let links = self.senders.iter().flat_map(|(&(to, era), all)| all.iter().map(move |&from| (to, from, era)));
        Self::of(links, self.is_by_era)
    }

    fn from(&self, node: u32, era: u32) -> Option<&Vec<u32>> {
        self.senders.get(&(node, if self.is_by_era { era } else { 0 }))
    }
}

/// A set without the edges that are hidden, and for each node without those that are as late as its seed.
#[derive(Debug)]
pub struct View {
    timeline: Arc<Timeline>,
    eras: Arc<Eras>,
    hidden: Hidden,
    /// Whether a node's edges must be in the order of time.
    is_ordered: bool,
}

impl View {
    pub fn new(timeline: Arc<Timeline>, eras: Arc<Eras>, hidden: Hidden, needs_order: bool) -> Self {
        Self { timeline, is_ordered: needs_order || eras.0.is_some(), eras, hidden }
    }

    pub fn csr(&self) -> &Csr {
        if self.is_ordered { self.timeline.csr() } else { self.timeline.edges().csr() }
    }

    pub fn time(&self, era: u32) -> Option<i64> {
        self.eras.time(era)
    }

    /// `csr` is this view's.
    #[inline]
    pub fn edges_into(&self, csr: &Csr, node: u32, era: u32) -> Seen {
        let mut edges = csr.edges_into(node);
        if let Some((times, now)) = csr.times.as_ref().zip(self.time(era)) {
            edges.end = edges.start + times[edges.clone()].partition_point(|&time| time < now);
        }
        match self.hidden.from(node, era) {
            Some(hidden) => Seen::Listed(edges.filter(|&at| hidden.binary_search(&csr.senders[at]).is_err()).collect()),
            None => Seen::First(edges),
        }
    }

    fn degrees(&self, Reached { nodes, eras }: &Reached) -> Vec<Degree> {
        let (csr, set) = (self.csr(), self.timeline.edges());
        let degree = |(&node, &era): (&u32, &u32)| match self.edges_into(csr, node, era) {
            Seen::First(_) if self.eras.0.is_none() => Some(set.degrees()[node as usize]),
            Seen::First(edges) => edges.last().map(|last| self.timeline.degrees()[last]),
            Seen::Listed(edges) => csr.running_degrees(node, set.has_one_set(), edges.into_iter()).last(),
        };
        nodes.iter().zip(eras).map(|node| degree(node).unwrap_or_default()).collect()
    }
}

/// A sample's nodes of one kind, each with its era.
#[derive(Debug)]
pub struct Reached {
    pub nodes: Vec<u32>,
    pub eras: Vec<u32>,
}

/// The degrees of a sample's nodes in one edge set, computed on first use.
///
/// They count every visible edge, whether it was drawn or not. They do not count edges that are hidden or too recent.
#[derive(Debug)]
pub struct Degrees {
    view: View,
    /// Of the senders' kind, and of the receivers'.
    ends: [Arc<Reached>; 2],
    found: [OnceLock<Vec<Degree>>; 2],
}

impl Degrees {
    pub(crate) fn new(view: View, ends: [Arc<Reached>; 2]) -> Self {
        Self { view, ends, found: Default::default() }
    }

    /// The in-degree of each sampled node of the receivers' kind.
    pub fn get(&self) -> &[Degree] {
        unlocked(&self.found[1], || self.view.degrees(&self.ends[1])).as_slice()
    }

    /// The out-degree of each sampled node of the senders' kind. The first call sorts a copy of the edge set.
    pub fn outgoing(&self) -> &[Degree] {
        let View { timeline, eras, hidden, .. } = &self.view;
        let view = || View::new(timeline.reversed().clone(), eras.clone(), hidden.reversed(), false);
        unlocked(&self.found[0], || view().degrees(&self.ends[0])).as_slice()
    }
}
