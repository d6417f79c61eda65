//! Search in many dimensions: a matrix product rules out most points, and the rest are measured.
//! `frame` proves the bound that rules them out.

use pulp::Simd;

use super::best::Best;
use super::coordinate::Coordinate;
use super::frame::Frame;
use super::points::{Points, squared_distance};
use super::problem::{Problem, Searcher};
use super::scores::{self, PANEL, PanelRow, TILE};
use crate::parallel;

/// Queries that share one pass through the points.
const BATCH: usize = 16 * TILE;

/// Points are scored a span at a time. The limits keep its coordinates in the second-level cache and
/// its scores in the first.
const SPAN_COORDINATES: usize = 1 << 16;
const SPAN_PANELS: usize = 16;

pub struct Shortlist<'a, T> {
    problem: &'a Problem<'a, T>,
    frame: Frame<T>,
    /// The row of each point in the panels.
    rows: Vec<u32>,
    panels: Vec<PanelRow>,
}

struct Query<'a, T: Coordinate> {
    coordinates: &'a [T],
    /// What turns a score into a lower bound on the squared distance.
    offset: f64,
    best: Best<T>,
}

struct Scratch<T> {
    minima: Vec<f32>,
    /// Squared distances and rows.
    candidates: Vec<(T, u32)>,
}

impl<T: Coordinate> Searcher for Shortlist<'_, T> {
    #[inline(always)]
    fn answer<S: Simd>(&self, simd: S, first: usize, out: &mut [i32]) {
        for (batch, out) in out.chunks_mut(BATCH * self.problem.search.k).enumerate() {
            self.answer_batch(simd, first + batch * BATCH, out);
        }
    }
}

impl<'a, T: Coordinate> Shortlist<'a, T> {
    pub fn new(problem: &'a Problem<'a, T>) -> Self {
        let y = problem.y;
        let frame = Frame::around(y);
        let rows = without_surplus_copies(y, problem.k() + 1);
        let mut panels = vec![PanelRow([0.0; PANEL]); rows.len().div_ceil(PANEL) * (1 + y.width)];
        parallel::for_rows(&mut panels, 1 + y.width, PANEL * y.width, &|first, panels| {
            for (panel, rows) in panels.chunks_exact_mut(1 + y.width).zip(rows.chunks(PANEL).skip(first)) {
                let (bias, coordinates) = panel.split_at_mut(1);
                bias[0].0.fill(f32::INFINITY);
                for (lane, &row) in rows.iter().enumerate() {
                    let slots = coordinates.iter_mut().map(|values| &mut values.0[lane]);
                    bias[0].0[lane] = frame.place_point(pulp::Scalar, y.row(row as usize), slots);
                }
            }
        });
        Self { problem, frame, rows, panels }
    }

    #[inline(always)]
    fn answer_batch<S: Simd>(&self, simd: S, first: usize, out: &mut [i32]) {
        let Problem { search, x, y, .. } = *self.problem;
        let count = out.len() / search.k;
        let mut tiles = vec![[0.0; TILE]; count.div_ceil(TILE) * x.width];
        let mut queries = Vec::with_capacity(count);
        for place in 0..count {
            let coordinates = x.row(first + place);
            let slots = tiles[place / TILE * x.width..].iter_mut().map(|values| &mut values[place % TILE]);
            let offset = self.frame.place_query(simd, coordinates, slots);
            let mut best = Best::new(self.problem);
            best.start(self.problem.skipped_row(first + place));
            queries.push(Query { coordinates, offset, best });
        }

        let span = (SPAN_COORDINATES / (PANEL * y.width)).clamp(1, SPAN_PANELS);
        let mut scores = vec![[PanelRow([0.0; PANEL]); TILE]; span];
        let mut scratch = Scratch { minima: Vec::new(), candidates: Vec::new() };
        for (panels, rows) in self.panels.chunks(span * (1 + y.width)).zip(self.rows.chunks(span * PANEL)) {
            let scores = &mut scores[..rows.len().div_ceil(PANEL)];
            for (tile, queries) in tiles.chunks(x.width).zip(queries.chunks_mut(TILE)) {
                let least = simd.vectorize(scores::Product { queries: tile, panels, scores });
                for (place, query) in queries.iter_mut().enumerate() {
                    if least[place] <= query.max_score() {
                        let scores = scores.iter().map(|scores| &scores[place]);
                        self.measure(simd, query, scores, rows, &mut scratch);
                    }
                }
            }
        }
        for (query, out) in queries.iter_mut().zip(out.chunks_mut(search.k)) {
            query.best.finish(y.first_row, out);
        }
    }

    /// Measures the points of a span that their scores do not rule out. About `k` of the most
    /// promising go first, since they rule out most of the others.
    #[inline(always)]
    fn measure<'s, S: Simd>(
        &self,
        simd: S,
        query: &mut Query<T>,
        scores: impl ExactSizeIterator<Item = &'s PanelRow> + Clone,
        rows: &[u32],
        Scratch { minima, candidates }: &mut Scratch<T>,
    ) {
        let promising = scores::reached_by(simd, self.problem.k(), scores.clone(), query.max_score(), minima);
        for (low, high) in [(f32::NEG_INFINITY, promising), (promising.next_up(), f32::INFINITY)] {
            let max_score = query.max_score();
            // Separate loops, so that a mispredicted branch does not hold up the distances.
            candidates.clear();
            for (scores, rows) in scores.clone().zip(rows.chunks(PANEL)) {
                let mut lanes = scores::lanes_between(simd, scores, low, high.min(max_score));
                while let Some(&row) = rows.get(lanes.trailing_zeros() as usize) {
                    lanes &= lanes - 1;
                    candidates.push((T::ZERO, row));
                }
            }
            for (distance, row) in candidates.iter_mut() {
                *distance = squared_distance(simd, query.coordinates, self.problem.y.row(*row as usize));
            }
            for &(distance, row) in candidates.iter() {
                query.best.offer(distance, row);
            }
            if query.max_score() <= high {
                break;
            }
        }
    }
}

impl<T: Coordinate> Query<'_, T> {
    /// Points with a greater score are ruled out.
    #[inline(always)]
    fn max_score(&self) -> f32 {
        ((self.best.reach().into() - self.offset) as f32).next_up()
    }
}

/// The rows, less most of those that `copies` lower ones equal. They cannot be among the closest, yet
/// no score would rule them out.
fn without_surplus_copies<T: Coordinate>(points: Points<T>, copies: usize) -> Vec<u32> {
    let mut recent = [(0, 0); 256];
    let is_needed = |&row: &u32| {
        let point = points.row(row as usize);
        let mix =
            |hash: u64, &value: &T| (hash ^ value.into().to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(8);
        let hash = point.iter().step_by(points.width / 8 + 1).fold(0, mix);
        let (original, count) = &mut recent[usize::from(hash as u8)];
        if points.row(*original) != point {
            (*original, *count) = (row as usize, 0);
        }
        *count += 1;
        *count <= copies
    };
    (0..points.len as u32).filter(is_needed).collect()
}
