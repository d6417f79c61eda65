//! Edges in compressed sparse row (CSR) form.

use std::ops::Range;

use rayon::prelude::*;

/// The edges of an [`EdgeSet`](crate::EdgeSet) in compressed sparse row (CSR) form, sorted by receiver. Each receiver's
/// edges are sorted by time, if they have times, and then by id.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Csr {
    /// The edges into receiver `r` are at the positions `offsets[r]..offsets[r + 1]`.
    pub offsets: Vec<u32>,
    /// Each edge's sender.
    pub senders: Vec<u32>,
    /// Each edge's id, or `None` if every id equals its position.
    pub ids: Option<Vec<u32>>,
    /// Each edge's weight.
    pub weights: Option<Vec<f32>>,
    /// Each edge's time.
    pub times: Option<Vec<i64>>,
}

/// The weighted in-degree of a node. If the edges have no weights, each counts as 1.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Degree {
    /// The total weight of the edges from other nodes.
    pub neighbors: f32,
    /// The weight of the node's last self-loop, if it has any.
    pub own: Option<f32>,
    /// The total weight of all incoming edges, including every self-loop.
    pub total: f32,
}

impl Csr {
    /// The positions of the edges that reach a node.
    ///
    /// # Panics
    ///
    /// If `node` is out of range.
    #[inline]
    pub fn edges_into(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    /// The id of the edge at this position.
    #[inline]
    pub fn id(&self, position: u32) -> u32 {
        self.ids.as_ref().map_or(position, |ids| ids[position as usize])
    }

    pub(crate) fn new(mut senders: Vec<u32>, receivers: &[u32], nodes: usize) -> Self {
        let mut offsets = vec![0; nodes + 1];
        receivers.iter().for_each(|&receiver| offsets[receiver as usize + 1] += 1);
        (0..nodes).for_each(|node| offsets[node + 1] += offsets[node]);
        let ids = (!receivers.is_sorted()).then(|| {
            let (mut ids, mut next) = (vec![0; receivers.len()], offsets.clone());
            for (id, &receiver) in (0..).zip(receivers) {
                ids[next[receiver as usize] as usize] = id;
                next[receiver as usize] += 1;
            }
            senders = picked(&senders, &ids);
            ids
        });
        Self { offsets, senders, ids, weights: None, times: None }
    }

    /// `times` has one for each edge, by its id.
    pub(crate) fn with_times(self, times: &[i64]) -> Self {
        let mut order = Vec::from_iter(0..times.len() as u32);
        for &[start, end] in self.offsets.array_windows() {
            order[start as usize..end as usize].sort_unstable_by_key(|&at| (times[self.id(at) as usize], self.id(at)));
        }
        let ids: Vec<_> = order.iter().map(|&at| self.id(at)).collect();
        Self {
            senders: picked(&self.senders, &order),
            weights: self.weights.map(|weights| picked(&weights, &order)),
            times: Some(picked(times, &ids)),
            ids: Some(ids),
            offsets: self.offsets,
        }
    }

    /// From a value for each position to one for each id.
    pub(crate) fn by_id<T: Copy>(&self, sorted: Vec<T>) -> Vec<T> {
        let Some(ids) = &self.ids else { return sorted };
        let mut values = sorted.clone();
        ids.iter().zip(sorted).for_each(|(&id, value)| values[id as usize] = value);
        values
    }

    /// The same edges, each with the later of its own time and that of its sender.
    #[doc(hidden)]
    pub fn no_older_than_senders(&self, of_senders: &[i64]) -> Self {
        let own = |at: usize| self.times.as_ref().map_or(i64::MIN, |times| times[at]);
        let times = self.senders.iter().enumerate().map(|(at, &sender)| own(at).max(of_senders[sender as usize]));
        self.clone().with_times(&self.by_id(times.collect()))
    }

    /// The degree of `node` once it has each of these of its edges. Between two sets of nodes, none is a self-loop.
    #[doc(hidden)]
    pub fn running_degrees(
        &self,
        node: u32,
        has_one_set: bool,
        edges: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Degree> {
        let weight = |at: usize| self.weights.as_ref().map_or(1.0, |weights| weights[at]);
        let (mut neighbors, mut own, mut total) = (0.0, None::<usize>, 0.0);
        edges.map(move |at| {
            total += f64::from(weight(at));
            if !has_one_set || self.senders[at] != node {
                neighbors += f64::from(weight(at));
            } else if own.is_none_or(|own| self.id(own as u32) < self.id(at as u32)) {
                own = Some(at);
            }
            Degree { neighbors: neighbors as f32, own: own.map(weight), total: total as f32 }
        })
    }
}

/// The values at these positions.
pub fn picked<T: Copy + Send + Sync>(values: &[T], positions: &[u32]) -> Vec<T> {
    positions.par_iter().with_min_len(1 << 14).map(|&at| values[at as usize]).collect()
}
