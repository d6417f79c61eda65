//! Lists of neighbours among parts of the points, and their merging.

use super::best::{Best, Round, RoundLaunch};
use crate::prelude::*;

/// The lists that one thread merges.
const FANOUT: usize = 32;

/// A list for each part and query. With one part there are none, since a search then writes its results itself.
pub struct Parts {
    pub count: usize,
    queries: usize,
    distances: CubeTensor,
    rows: CubeTensor,
}

impl Parts {
    /// As many as are `wanted` and fit in a buffer, for lists of `capacity` distances like those of `like`.
    pub fn new(like: &CubeTensor, wanted: usize, queries: usize, capacity: usize) -> Self {
        let room = like.client.properties().memory.max_page_size as usize / (queries * capacity * like.dtype.size());
        let count = wanted.min(room).max(1);
        let len = if count == 1 { 0 } else { count * queries * capacity };
        Self { count, queries, distances: numbers(like, len), rows: positions(like, len) }
    }

    pub fn buffers(&self) -> [BufferArg; 2] {
        [&self.distances, &self.rows].map(buffer)
    }

    /// Writes each query's best of all parts to its columns of this round.
    pub fn merge(&self, round: impl Fn() -> RoundLaunch, [distances, out]: [&CubeTensor; 2]) {
        let mut stride = 1;
        while stride < self.count {
            let (threads, [part_distances, part_rows]) =
                (self.count.div_ceil(stride * FANOUT) * self.queries, self.buffers());
            merge_lists::launch(
                &out.client,
                cube_count(out, threads),
                cube_dim(),
                round(),
                part_distances,
                part_rows,
                buffer(distances),
                buffer(out),
                self.queries,
                self.count,
                stride,
                element(distances),
            );
            stride *= FANOUT;
        }
    }
}

/// Merges lists that are `stride` parts apart into the first of them, or into the results if no others are left.
#[cube(launch)]
fn merge_lists<F: Numeric>(
    round: &Round,
    part_distances: &mut [F],
    part_rows: &mut [i32],
    distances: &mut [F],
    out: &mut [i32],
    queries: usize,
    parts: usize,
    stride: usize,
    #[define(F)] _type: ElemType,
) {
    let query = ABSOLUTE_POS % queries;
    let first = ABSOLUTE_POS / queries * stride * FANOUT;
    if first < parts {
        let mut best = Best::<F>::new(round, query, &*distances, &*out);
        for part in range_stepped(first, parts.min(first + stride * FANOUT), stride) {
            best.merge(round.in_parts(part * queries + query), &*part_distances, &*part_rows);
        }
        if stride * FANOUT < parts {
            best.store(round.in_parts(first * queries + query), part_distances, part_rows);
        } else {
            best.store(round.in_results(query), distances, out);
        }
    }
}
