//! Runs of edges, and how they are shared among threads.

use std::ops::Range;

use crate::Csr;
use crate::parallel::{self, NARROWEST_WORK, TASK_WORK};

/// The most edges whose terms exist at once.
pub const BATCH: usize = 64;

/// One end of the edges.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Senders,
    Receivers,
}

/// The rows that a run of edges reads in a table.
#[derive(Clone, Copy)]
pub enum Ids<'a> {
    Same(usize),
    From(usize),
    /// It goes on past the run, for prefetching.
    Listed(&'a [u32]),
}

impl Ids<'_> {
    #[inline(always)]
    pub fn get(self, at: usize) -> usize {
        match self {
            Self::Same(row) => row,
            Self::From(first) => first + at,
            Self::Listed(rows) => rows[at] as usize,
        }
    }

    #[inline(always)]
    pub fn take(self, len: usize) -> impl Iterator<Item = usize> {
        (0..len).map(move |at| self.get(at))
    }

    fn skip(self, count: usize) -> Self {
        match self {
            Self::Same(_) => self,
            Self::From(first) => Self::From(first + count),
            Self::Listed(rows) => Self::Listed(&rows[count..]),
        }
    }
}

/// A run of edges.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub senders: Ids<'a>,
    pub receivers: Ids<'a>,
    pub edges: Ids<'a>,
    pub len: usize,
    /// Whether their rows were just read, and need no prefetching.
    pub is_cached: bool,
}

impl<'a> Links<'a> {
    /// Edges in their own order.
    pub fn listed(ends: [&'a [u32]; 2], first: usize, len: usize) -> Self {
        let [senders, receivers] = ends.map(|rows| Ids::Listed(&rows[first..]));
        Self { senders, receivers, edges: Ids::From(first), len, is_cached: false }
    }

    pub fn part(self, range: Range<usize>) -> Self {
        let [senders, receivers, edges] = [self.senders, self.receivers, self.edges].map(|ids| ids.skip(range.start));
        Self { senders, receivers, edges, len: range.len(), ..self }
    }

    /// The same for a second reading.
    pub fn again(self) -> Self {
        Self { is_cached: self.len <= BATCH, ..self }
    }
}

/// Gives `run` the edges of each node, its row of each output, and a state that a task's nodes share.
pub fn for_slots<A: Send, S: Default, const M: usize>(
    (end, csr): (End, Csr),
    mut outs: [&mut [A]; M],
    edge_work: usize,
    run: &(impl Fn(Links, [&mut [A]; M], &mut S) + Sync),
) {
    let (offsets, edge_work) = (csr.sorted.offsets, edge_work.max(NARROWEST_WORK));
    let (slots, start_of) = (offsets.len() - 1, |slot: usize| offsets[slot] as usize);
    let widths = outs.each_ref().map(|out| out.len() / slots.max(1));
    let mut next = 0;
    let tasks = std::iter::from_fn(|| {
        let first = Some(next).filter(|&first| first < slots)?;
        let is_full = |end: usize| (start_of(end) - start_of(first) + end - first) * edge_work >= 4 * TASK_WORK;
        next = (first + 1..slots).find(|&end| is_full(end)).unwrap_or(slots);
        Some((first..next, split_off(&mut outs, widths.map(|width| width * (next - first)))))
    });
    let longest = offsets.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).max().unwrap_or(0) as usize;
    let work = [csr.neighbors.len() + slots, longest].map(|edges| edges.saturating_mul(edge_work));
    parallel::for_each_joining(tasks, work, &|(nodes, mut rows)| {
        let mut state = S::default();
        for node in nodes {
            let (own, others) = (Ids::Same(node), Ids::Listed(csr.neighbors));
            let (senders, receivers) = if end == End::Senders { (own, others) } else { (others, own) };
            let all = Links { senders, receivers, edges: Ids::Listed(csr.sorted.order), len: 0, is_cached: false };
            run(all.part(start_of(node)..start_of(node + 1)), split_off(&mut rows, widths), &mut state)
        }
    })
}

fn split_off<'a, A, const M: usize>(lists: &mut [&'a mut [A]; M], lens: [usize; M]) -> [&'a mut [A]; M] {
    std::array::from_fn(|at| lists[at].split_off_mut(..lens[at]).expect("each node has a row"))
}
