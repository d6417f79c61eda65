//! What every method of search is asked.

use burn_scatter_core::Search;
use pulp::{Arch, Simd};

use super::coordinate::Coordinate;
use super::points::Points;

/// Fills the places for which there is no neighbour.
pub const PADDING: i32 = -1;

#[derive(Clone, Copy)]
pub struct Problem<'a, T> {
    pub search: Search,
    pub arch: Arch,
    pub x: Points<'a, T>,
    pub y: Points<'a, T>,
}

impl<T: Coordinate> Problem<'_, T> {
    /// The most neighbours that any query can have.
    pub fn k(&self) -> usize {
        self.search.k.min(self.y.len)
    }

    /// The row of `y` that `query` must not find.
    #[inline(always)]
    pub fn skipped_row(&self, query: usize) -> Option<u32> {
        let row = (self.x.first_row + query as u32).checked_sub(self.y.first_row)?;
        (self.search.skips_self && (row as usize) < self.y.len).then_some(row)
    }
}

/// A method, prepared for one problem.
pub trait Searcher: Sync {
    /// Fills `out` for the queries from `first` on. Must be `#[inline(always)]`, as must all that it
    /// passes `simd` to.
    fn answer<S: Simd>(&self, simd: S, first: usize, out: &mut [i32]);
}
