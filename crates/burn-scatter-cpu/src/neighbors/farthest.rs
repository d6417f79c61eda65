//! Farthest-point sampling of one cloud.

use pulp::{Arch, Simd, WithSimd};

use super::blocks::Blocks;
use super::coordinate::Coordinate;
use super::lanes::{LANES, Lanes};
use super::points::{Points, squared_distance};
use crate::parallel;

/// The gap of a row that is picked or does not exist: less than that of any duplicate.
const TAKEN: f64 = -1.0;

/// Elements of work in one pick.
pub fn pick_work(points: usize, width: usize) -> usize {
    points * (width + 1) / 2
}

/// `start` and `out` are rows of the whole input.
pub fn sample<T: Coordinate>(arch: Arch, points: Points<T>, start: u32, out: &mut [i32]) {
    let start = start.wrapping_sub(points.first_row) as usize;
    assert!(start < points.len && out.len() <= points.len);
    if parallel::is_worthwhile(pick_work(points.len, points.width)) {
        // From inside the pool, a pick is shared out without putting this thread to sleep.
        rayon::scope(|_| sample_from(arch, points, start, out));
    } else {
        sample_from(arch, points, start, out);
    }
}

fn sample_from<T: Coordinate>(arch: Arch, points: Points<T>, start: usize, out: &mut [i32]) {
    let mut sampler = Sampler::new(points);
    let mut storage = Vec::new();
    let (mut storage, mut shrunk) = (Some(&mut storage), None);
    let mut last = start;
    out[0] = (points.first_row as usize + start) as i32;
    for out in &mut out[1..] {
        let mut farthest = sampler.pick(arch, last);
        // Gaps only narrow, so the picks that overflow come first, and `shrunk` misses none before.
        if farthest.gap == T::HIGHEST {
            shrunk = shrunk.or_else(|| storage.take().map(|storage| Sampler::new(points.shrunk(storage))));
            farthest = shrunk.as_mut().map_or(farthest, |shrunk| shrunk.pick(arch, last));
        }
        last = farthest.row;
        *out = (points.first_row as usize + last) as i32;
    }
}

struct Sampler<'a, T> {
    points: Points<'a, T>,
    /// The same points, if they are narrow.
    blocks: Option<Blocks<T>>,
    /// The squared distance from each row to the closest pick.
    gaps: Vec<Lanes<T>>,
    /// The farthest row in the share of each task.
    candidates: Vec<Farthest<T>>,
}

#[derive(Clone, Copy)]
struct Farthest<T> {
    gap: T,
    row: usize,
}

impl<T: Coordinate> Farthest<T> {
    const NONE: Self = Self { gap: T::LOWEST, row: 0 };

    #[inline(always)]
    fn or_farther(self, other: Self) -> Self {
        if other.gap > self.gap || (other.gap == self.gap && other.row < self.row) { other } else { self }
    }
}

impl<'a, T: Coordinate> Sampler<'a, T> {
    fn new(points: Points<'a, T>) -> Self {
        let mut gaps = vec![Lanes([T::HIGHEST; LANES]); points.len.div_ceil(LANES)];
        if let Some(partial) = gaps.get_mut(points.len / LANES) {
            partial.0[points.len % LANES..].fill(T::from_f64(TAKEN));
        }
        let tasks = (pick_work(points.len, points.width) / parallel::TASK_WORK).max(1);
        let blocks = points.is_narrow().then(|| Blocks::new(points, 0..points.len));
        Self { points, blocks, gaps, candidates: vec![Farthest::NONE; tasks] }
    }

    /// Takes `row`, and finds the row that is then the farthest.
    fn pick(&mut self, arch: Arch, row: usize) -> Farthest<T> {
        let (points, blocks) = (self.points, self.blocks.as_ref());
        self.gaps[row / LANES].0[row % LANES] = T::from_f64(TAKEN);
        let share = self.gaps.len().div_ceil(self.candidates.len());
        let tasks = self.gaps.chunks_mut(share).zip(&mut self.candidates).enumerate();
        parallel::for_each(tasks, pick_work(points.len, points.width), &|(task, (gaps, candidate))| {
            *candidate =
                arch.dispatch(Update { points, blocks, pick: points.row(row), first_block: task * share, gaps });
        });
        self.candidates.iter().copied().fold(Farthest::NONE, Farthest::or_farther)
    }
}

/// Brings the `gaps` from `first_block` on up to date with `pick`, and finds the widest.
struct Update<'a, T> {
    points: Points<'a, T>,
    blocks: Option<&'a Blocks<T>>,
    pick: &'a [T],
    first_block: usize,
    gaps: &'a mut [Lanes<T>],
}

impl<T: Coordinate> WithSimd for Update<'_, T> {
    type Output = Farthest<T>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Farthest<T> {
        let Self { points, blocks, pick, first_block, gaps } = self;
        let mut widest = Lanes([T::LOWEST; LANES]);
        if let Some(blocks) = blocks {
            for (block, gaps) in (first_block..).zip(gaps.iter_mut()) {
                *gaps = T::minima(simd, *gaps, blocks.squared_distances(simd, block, pick));
                widest = T::maxima(simd, widest, *gaps);
            }
        } else {
            for (row, gap) in (first_block * LANES..points.len).zip(gaps.iter_mut().flat_map(|gaps| &mut gaps.0)) {
                *gap = squared_distance(simd, pick, points.row(row)).lesser(*gap);
            }
            for gaps in gaps.iter() {
                widest = T::maxima(simd, widest, *gaps);
            }
        }
        // Only the lanes that hold the widest gap are searched for its row.
        let widest = widest.0;
        let gap = widest.into_iter().fold(T::LOWEST, T::greater);
        let rows = (0..LANES).filter(|&lane| widest[lane] == gap).filter_map(|lane| {
            gaps.iter().position(|gaps| gaps.0[lane] == gap).map(|block| (first_block + block) * LANES + lane)
        });
        rows.min().map_or(Farthest::NONE, |row| Farthest { gap, row })
    }
}
