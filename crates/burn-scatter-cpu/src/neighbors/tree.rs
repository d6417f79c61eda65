//! A k-d tree for narrow points. A node has `LANES` children and a leaf `LANES` points, so each is
//! tested at once, whatever the width.

use pulp::Simd;

use super::best::Best;
use super::blocks::Blocks;
use super::coordinate::Coordinate;
use super::lanes::{Cursor, LANES, Lanes};
use super::order;
use super::oriented::Oriented;
use super::problem::{Problem, Searcher};
use crate::parallel;
use crate::simd::{LOOKAHEAD, prefetch};

pub struct Tree<'a, T> {
    problem: &'a Problem<'a, T>,
    leaves: Blocks<T>,
    /// From the parents of the leaves up to the root. Child `lane` of `node` is `node * LANES + lane`.
    levels: Vec<Level<T>>,
}

/// Nodes of one height. A missing child has a box at infinity.
struct Level<T> {
    /// `[nodes, width]`: the least and the greatest coordinate in each child.
    boxes: Vec<[Lanes<T>; 2]>,
    /// The lowest row in each child, which settles ties without visiting it.
    lowest_rows: Vec<Lanes<u32>>,
    /// Second boxes, for the nodes whose points lie aslant.
    oriented: Vec<Option<Box<Oriented<T>>>>,
}

/// A node on the way from the root to the one being searched.
#[derive(Clone, Copy)]
struct Visit<T> {
    bounds: Lanes<T>,
    cursor: Cursor,
}

impl<T: Coordinate> Searcher for Tree<'_, T> {
    #[inline(always)]
    fn answer<S: Simd>(&self, simd: S, first: usize, out: &mut [i32]) {
        let problem @ &Problem { search, x, y, .. } = self.problem;
        // Close queries take the same path, which keeps it cached and its branches predictable.
        let queries = order::by_grid(x, first..first + out.len() / search.k);
        let mut best = Best::new(problem);
        let mut path = vec![Visit { bounds: Lanes::splat(T::ZERO), cursor: Cursor::default() }; self.levels.len()];
        for (place, &query) in queries.iter().enumerate() {
            if let Some(&later) = queries.get(place + LOOKAHEAD) {
                prefetch(x.coordinates, later as usize * x.width, x.width);
                prefetch(out, (later as usize - first) * search.k, search.k);
            }
            let query = query as usize;
            best.start(problem.skipped_row(query));
            self.search(simd, x.row(query), &mut path, &mut best);
            best.finish(y.first_row, &mut out[(query - first) * search.k..][..search.k]);
        }
    }
}

impl<'a, T: Coordinate> Tree<'a, T> {
    pub fn new(problem: &'a Problem<'a, T>) -> Self {
        let (points, width) = (problem.y, problem.y.width);
        let leaves = Blocks::new(points, order::by_splitting(points));
        let mut levels = vec![Level::above(&leaves.rows, width, |leaf, axis| [&leaves.block(leaf)[axis]; 2])];
        while let Some(top) = levels.last().filter(|top| top.lowest_rows.len() > 1) {
            levels.push(Level::above(&top.lowest_rows, width, |node, axis| top.boxes[node * width + axis].each_ref()));
        }
        let rows: Vec<_> = leaves.rows.iter().flat_map(|rows| rows.0).take(points.len).collect();
        for (level, per_child) in levels.iter_mut().zip(std::iter::successors(Some(LANES), |len| Some(len * LANES))) {
            let nodes = level.oriented.iter_mut().zip(rows.chunks(per_child * LANES));
            parallel::for_each(nodes, 4 * rows.len(), &|(boxes, rows)| *boxes = Oriented::fit(points, rows, per_child));
        }
        Self { problem, leaves, levels }
    }

    /// A loop, since a recursive function cannot be inlined into the vectorised caller.
    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, query: &[T], path: &mut [Visit<T>], best: &mut Best<T>) {
        let (mut height, mut node) = (self.levels.len() - 1, 0);
        path[height] = self.levels[height].visit(simd, node, query);
        while let Some(Visit { bounds, cursor }) = path.get_mut(height) {
            match best.next_lane(simd, bounds, &self.levels[height].lowest_rows[node], cursor) {
                None => (height, node) = (height + 1, node / LANES),
                Some(lane) if height == 0 => {
                    let leaf = node * LANES + lane;
                    best.offer_block(simd, &self.leaves.squared_distances(simd, leaf, query), &self.leaves.rows[leaf]);
                }
                Some(lane) => {
                    (height, node) = (height - 1, node * LANES + lane);
                    path[height] = self.levels[height].visit(simd, node, query);
                }
            }
        }
    }
}

impl<T: Coordinate> Level<T> {
    /// The parents of nodes whose contents have `rows`, and the `corners(node, axis)`.
    fn above<'a>(rows: &[Lanes<u32>], width: usize, corners: impl Fn(usize, usize) -> [&'a Lanes<T>; 2]) -> Self {
        let count = rows.len().div_ceil(LANES);
        let mut boxes = vec![[Lanes([T::HIGHEST; LANES]); 2]; count * width];
        let mut lowest_rows = vec![Lanes([u32::MAX; LANES]); count];
        for (child, rows) in rows.iter().enumerate() {
            let (node, lane) = (child / LANES, child % LANES);
            let filled = rows.0.partition_point(|&row| row != u32::MAX);
            lowest_rows[node].0[lane] = rows.0.into_iter().fold(u32::MAX, u32::min);
            for (axis, [low, high]) in boxes[node * width..][..width].iter_mut().enumerate() {
                let [lows, highs] = corners(child, axis).map(|values| values.0[..filled].iter().copied());
                low.0[lane] = lows.fold(T::HIGHEST, T::lesser);
                high.0[lane] = highs.fold(T::LOWEST, T::greater);
            }
        }
        Self { boxes, lowest_rows, oriented: (0..count).map(|_| None).collect() }
    }

    /// Measures the distance to the closest spot of each box exactly as to a point. Rounding is
    /// monotonic, so the distance computed for a point in the box is never less.
    #[inline(always)]
    fn visit<S: Simd>(&self, simd: S, node: usize, query: &[T]) -> Visit<T> {
        let mut bounds = Lanes([T::ZERO; LANES]);
        for ([low, high], &query) in self.boxes[node * query.len()..][..query.len()].iter().zip(query) {
            let query = Lanes::splat(query);
            let closest = T::minima(simd, T::maxima(simd, query, *low), *high);
            bounds = T::add_squared_differences(simd, bounds, query, closest);
        }
        if let Some(oriented) = &self.oriented[node] {
            bounds = T::maxima(simd, bounds, oriented.bounds(simd, query));
        }
        Visit { bounds, cursor: Cursor::default() }
    }
}
