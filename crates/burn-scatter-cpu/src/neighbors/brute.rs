//! Measures every distance, where building an index would cost more.

use pulp::Simd;

use super::best::Best;
use super::blocks::Blocks;
use super::coordinate::Coordinate;
use super::points::squared_distance;
use super::problem::{Problem, Searcher};

/// Fewer queries do not repay transposing the points.
const MIN_QUERIES_FOR_BLOCKS: usize = 4;

pub struct Brute<'a, T> {
    problem: &'a Problem<'a, T>,
    blocks: Option<Blocks<T>>,
}

impl<'a, T: Coordinate> Brute<'a, T> {
    pub fn new(problem: &'a Problem<'a, T>) -> Self {
        let Problem { x, y, .. } = *problem;
        // Without a coordinate, nothing would put the filling of the last block out of reach.
        let wants_blocks = y.is_narrow() && y.width > 0 && x.len >= MIN_QUERIES_FOR_BLOCKS;
        Self { problem, blocks: wants_blocks.then(|| Blocks::new(y, 0..y.len)) }
    }
}

impl<T: Coordinate> Searcher for Brute<'_, T> {
    #[inline(always)]
    fn answer<S: Simd>(&self, simd: S, first: usize, out: &mut [i32]) {
        let problem @ &Problem { search, x, y, .. } = self.problem;
        let mut best = Best::new(problem);
        for (query, out) in (first..).zip(out.chunks_exact_mut(search.k)) {
            best.start(problem.skipped_row(query));
            let query = x.row(query);
            if let Some(blocks) = &self.blocks {
                for (block, rows) in blocks.rows.iter().enumerate() {
                    best.offer_block(simd, &blocks.squared_distances(simd, block, query), rows);
                }
            } else {
                // Without a coordinate all points tie, and the lowest rows win.
                let candidates = if y.width == 0 { y.len.min(search.k + 1) } else { y.len };
                for row in 0..candidates {
                    best.offer(squared_distance(simd, query, y.row(row)), row as u32);
                }
            }
            best.finish(y.first_row, out);
        }
    }
}
