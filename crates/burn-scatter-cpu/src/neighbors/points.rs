//! One cloud, and the distance that defines every answer.

use pulp::Simd;

use super::coordinate::Coordinate;
use super::lanes::{LANES, Lanes};

/// The points of one cloud. Rows count from the start of the cloud.
#[derive(Clone, Copy)]
pub struct Points<'a, T> {
    pub coordinates: &'a [T],
    pub width: usize,
    pub len: usize,
    /// Where the cloud starts in the whole input.
    pub first_row: u32,
}

impl<'a, T: Coordinate> Points<'a, T> {
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.coordinates[row * self.width..][..self.width]
    }

    /// Whether the terms of a distance are added first to last.
    pub fn is_narrow(&self) -> bool {
        self.width < LANES
    }

    /// The same points, scaled so that no squared distance overflows.
    pub fn shrunk(self, storage: &'a mut Vec<T>) -> Self {
        *storage = self.coordinates.iter().map(|&value| value * T::from_f64(T::SHRINK)).collect();
        Self { coordinates: storage, ..self }
    }

    /// The least and greatest coordinate on `axis` among `rows`.
    pub fn extent(&self, axis: usize, rows: impl Iterator<Item = usize>) -> (T, T) {
        let values = rows.map(|row| self.coordinates[row * self.width + axis]);
        values.fold((T::HIGHEST, T::LOWEST), |(low, high), value| (low.lesser(value), high.greater(value)))
    }
}

/// Keeps one partial sum for each lane, adds those pairwise, and then adds the terms left over. The
/// order depends on the width alone, and nothing is fused.
#[inline(always)]
pub fn squared_distance<S: Simd, T: Coordinate>(simd: S, a: &[T], b: &[T]) -> T {
    let ((a_runs, a_rest), (b_runs, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sum = T::ZERO;
    if !a_runs.is_empty() {
        let mut sums = Lanes::splat(T::ZERO);
        for (&a, &b) in a_runs.iter().zip(b_runs) {
            sums = T::add_squared_differences(simd, sums, Lanes(a), Lanes(b));
        }
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                sums.0[lane] = sums.0[lane] + sums.0[lane + half];
            }
        }
        sum = sums.0[0];
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sum = sum + (a - b) * (a - b);
    }
    sum
}
