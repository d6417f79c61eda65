//! A joined graph's edges as lists, from which examples are picked.

use burn_scatter_data::Graph;
use burn_scatter_graph::internal::{Random, part};

use super::Sides;

/// Each list is in the order of the edges' ids.
pub struct Edges {
    pub ends: [Vec<u32>; 2],
    pub times: Option<Vec<i64>>,
}

impl Edges {
    pub fn of(graph: &Graph) -> Self {
        Self { ends: [graph.edges().senders(), graph.edges().receivers()], times: graph.edges().times() }
    }

    pub fn pair(&self, edge: u32) -> [u32; 2] {
        self.ends.each_ref().map(|ends| ends[edge as usize])
    }

    pub fn time(&self, edge: u32) -> i64 {
        self.times.as_ref().map_or(i64::MIN, |times| times[edge as usize])
    }

    /// Of these edges, the earliest of each pair, by receiver.
    pub fn firsts(&self, edges: impl Iterator<Item = u32>, sides: &Sides) -> Vec<u32> {
        let key = |edge: u32| (self.ends[1][edge as usize], self.ends[0][edge as usize], self.time(edge), edge);
        let mut keys: Vec<_> = edges.filter(|&edge| sides.is_forward(self.pair(edge))).map(key).collect();
        keys.sort_unstable();
        keys.dedup_by_key(|key| (key.0, key.1));
        keys.iter().map(|key| key.3).collect()
    }

    /// Asks each source of two kinds at the time of one of its `links`, and keeps only those from then on. It returns the
    /// edges of the `period` that reach a source before that time.
    pub fn ask_midway(&self, links: &mut Vec<u32>, period: &[u32], sides: &Sides, seed: u64) -> Vec<u32> {
        let (source, mut moments) =
            (|edge: u32| self.pair(edge)[0] as usize, vec![i64::MIN; sides.targets.end as usize]);
        links.sort_unstable_by_key(|&edge| (source(edge), self.time(edge)));
        for own in links.chunk_by(|&a, &b| source(a) == source(b)) {
            moments[source(own[0])] = self.time(own[Random::new(part(seed, source(own[0]) as u64)).below(own.len())]);
        }
        links.retain(|&edge| self.time(edge) >= moments[source(edge)]);
        period.iter().copied().filter(|&edge| self.time(edge) < moments[self.pair(edge)[1] as usize]).collect()
    }
}
