//! The pairs of nodes that a loader of edges may give as negatives.

use burn_scatter_graph::internal::Random;

use crate::{EdgeSet, Graph};

/// After so many pairs in a row that were linked by some time, few are left that were not.
const MOST_TRIES: usize = 32;

/// Within one set of nodes, any pair may be a negative. Between two, a negative keeps the sender of its edge.
#[derive(Debug, Clone)]
pub struct Negatives {
    /// Of senders and of receivers.
    counts: [u64; 2],
    has_one_set: bool,
    /// The [number](Self::number) of each pair that is none, ascending and once each.
    known: Vec<u64>,
    past: Option<Past>,
}

/// What was known at each time.
#[derive(Debug, Clone)]
struct Past {
    /// When each known pair was first linked.
    since: Vec<i64>,
    /// The senders and the receivers with their times, the oldest first, if they have any.
    births: [Option<Vec<(i64, u32)>>; 2],
}

impl Negatives {
    /// All but the set's edges, self-loops and the `positives`, or `None` if that leaves nothing.
    pub fn new(edges: &EdgeSet, positives: &[[u32; 2]]) -> Option<Self> {
        let counts = edges.node_counts().map(|count| count as u64);
        let mut negatives = Self { counts, has_one_set: edges.has_one_set(), known: Vec::new(), past: None };
        let mut known = Vec::with_capacity(edges.count() + counts[1] as usize);
        known.extend(negatives.linked(edges).map(|(pair, _)| pair));
        known.sort_unstable();
        // The graph cannot tell the direction of a positive that is held out of it, so the reverse of that is none either.
        let held_out = positives.iter().filter(|&&pair| known.binary_search(&negatives.number(pair)).is_err());
        let held_out = Vec::from_iter(held_out.flat_map(|&pair| negatives.both_ways(pair)));
        known.extend(held_out);
        known.sort_unstable();
        known.dedup();
        negatives.known = known;
        ((negatives.known.len() as u64) < counts[0] * counts[1]).then_some(negatives)
    }

    /// Lets a negative with a time depend on nothing later: it may be a pair that is linked later, and no later node.
    pub fn with_times(self, graph: &Graph, edges: &EdgeSet, positives: &[[u32; 2]], times: &[i64]) -> Self {
        let mut since = vec![i64::MAX; self.known.len()];
        // It tells whether that is the earliest time so far.
        let mut note = |pair: u64, time: i64| {
            let earliest = self.known.binary_search(&pair).ok().filter(|&at| time < since[at]);
            earliest.inspect(|&at| since[at] = time).is_some()
        };
        self.linked(edges).for_each(|(pair, time)| _ = note(pair, time));
        for (&pair, &time) in positives.iter().zip(times) {
            // If the graph had it by then, it is no more than that edge.
            let mut ways = self.both_ways(pair);
            if ways.next().is_some_and(|pair| note(pair, time)) {
                ways.for_each(|reverse| _ = note(reverse, time));
            }
        }
        let births = edges.node_sets().map(|name| {
            let mut births: Vec<_> = graph.node_set(name).ok()?.times()?.iter().copied().zip(0..).collect();
            births.sort_unstable();
            Some(births)
        });
        Self { past: Some(Past { since, births }), ..self }
    }

    /// A sender and a receiver, for an edge from `sender`.
    pub fn draw(&self, sender: u32, random: &mut Random) -> [u32; 2] {
        let [senders, receivers] = self.counts;
        let of_sender = (!self.has_one_set).then(|| {
            let all = u64::from(sender) * receivers..(u64::from(sender) + 1) * receivers;
            let [first, end] = [all.start, all.end].map(|bound| self.known.partition_point(|&pair| pair < bound));
            random.unknown(&self.known[first..end], all)
        });
        // A sender that is linked to every receiver has no negative of its own.
        let pair = of_sender.flatten().or_else(|| random.unknown(&self.known, 0..senders * receivers));
        let pair = pair.expect("some pair is unknown");
        let ends =
            if self.has_one_set { [pair % senders, pair / senders] } else { [pair / receivers, pair % receivers] };
        ends.map(|node| node as u32)
    }

    /// The same for an edge at this time. If every pair was linked by then, it is one that never is.
    pub fn draw_at(&self, sender: u32, time: i64, random: &mut Random) -> [u32; 2] {
        let Past { since, births } = self.past.as_ref().expect("the negatives have times");
        let born = |end: usize| {
            births[end].as_ref().map_or(self.counts[end] as usize, |all| all.partition_point(|birth| birth.0 < time))
        };
        let node = |end: usize, at: usize| births[end].as_ref().map_or(at as u32, |all| all[at].1);
        let receivers = born(1);
        let (count, pair) = (receivers * if self.has_one_set { born(0) } else { 1 }, |at: usize| {
            [if self.has_one_set { node(0, at / receivers) } else { sender }, node(1, at % receivers)]
        });
        let is_free =
            |&pair: &[u32; 2]| self.known.binary_search(&self.number(pair)).map_or(true, |at| since[at] > time);
        let start = random.below(count);
        let tries = (0..MOST_TRIES.min(count)).map(|_| random.below(count));
        let found = tries.chain(start..count).chain(0..start).map(pair).find(is_free);
        found.unwrap_or_else(|| self.draw(sender, random))
    }

    /// Between two sets, the pairs of one sender are neighbours in this order.
    fn number(&self, [sender, receiver]: [u32; 2]) -> u64 {
        let [sender, receiver] = [sender, receiver].map(u64::from);
        if self.has_one_set { receiver * self.counts[0] + sender } else { sender * self.counts[1] + receiver }
    }

    fn both_ways(&self, [from, to]: [u32; 2]) -> impl Iterator<Item = u64> + use<> {
        [self.number([from, to])].into_iter().chain(self.has_one_set.then(|| self.number([to, from])))
    }

    /// Each edge and each self-loop, with its time.
    fn linked(&self, edges: &EdgeSet) -> impl Iterator<Item = (u64, i64)> {
        let csr = edges.csr();
        (0..self.counts[1] as u32).flat_map(move |to| {
            let edge = move |at: usize| (csr.senders[at], csr.times.as_ref().map_or(i64::MIN, |times| times[at]));
            let senders = csr.edges_into(to).map(edge).chain(self.has_one_set.then_some((to, i64::MIN)));
            senders.map(move |(from, time)| (self.number([from, to]), time))
        })
    }
}
