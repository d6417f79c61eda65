//! Narrow points, transposed so that a vector holds one coordinate of many.

use pulp::Simd;

use super::coordinate::Coordinate;
use super::lanes::{LANES, Lanes};
use super::points::Points;

/// Points in blocks of `LANES`. The last block is filled up with points at infinity.
pub struct Blocks<T> {
    width: usize,
    /// `[blocks, width]`.
    coordinates: Vec<Lanes<T>>,
    /// The row that each point came from.
    pub rows: Vec<Lanes<u32>>,
}

impl<T: Coordinate> Blocks<T> {
    pub fn new(points: Points<T>, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        debug_assert!(points.is_narrow());
        let (width, count) = (points.width, rows.len().div_ceil(LANES));
        let mut blocks = Self {
            width,
            coordinates: vec![Lanes([T::HIGHEST; LANES]); count * width],
            rows: vec![Lanes([u32::MAX; LANES]); count],
        };
        for (place, row) in rows.enumerate() {
            let (block, lane) = (place / LANES, place % LANES);
            blocks.rows[block].0[lane] = row as u32;
            for (lanes, &value) in blocks.coordinates[block * width..].iter_mut().zip(points.row(row)) {
                lanes.0[lane] = value;
            }
        }
        blocks
    }

    #[inline(always)]
    pub fn block(&self, block: usize) -> &[Lanes<T>] {
        &self.coordinates[block * self.width..][..self.width]
    }

    /// Equal, bit for bit, to `squared_distance` for each point of the block.
    #[inline(always)]
    pub fn squared_distances<S: Simd>(&self, simd: S, block: usize, query: &[T]) -> Lanes<T> {
        let mut sums = Lanes([T::ZERO; LANES]);
        for (values, &query) in self.block(block).iter().zip(query) {
            sums = T::add_squared_differences(simd, sums, Lanes::splat(query), *values);
        }
        sums
    }
}
