//! The closest rows found so far for one query.

use pulp::Simd;

use super::coordinate::Coordinate;
use super::lanes::{Cursor, Lanes};
use super::problem::{PADDING, Problem};

/// Up to this many neighbours are kept sorted. More are gathered in any order and cut back now and
/// then, which takes constant time for each.
const MAX_SORTED: usize = 64;

pub struct Best<T: Coordinate> {
    k: usize,
    max_distance: T,
    skipped_row: Option<u32>,
    found: Vec<T::Key>,
    /// The length at which an unsorted `found` is next cut back.
    cut_at: usize,
    /// The squared distance and the row that a newcomer has to beat.
    bar: (T, u32),
}

impl<T: Coordinate> Best<T> {
    pub fn new(problem: &Problem<T>) -> Self {
        let (k, max_distance) = (problem.k(), T::at_most(problem.search.max_squared_distance));
        let found = Vec::with_capacity(k);
        Self { k, max_distance, skipped_row: None, found, cut_at: k, bar: (max_distance, u32::MAX) }
    }

    #[inline(always)]
    pub fn start(&mut self, skipped_row: Option<u32>) {
        self.skipped_row = skipped_row;
        self.found.clear();
        self.cut_at = self.k;
        self.bar = (self.max_distance, u32::MAX);
    }

    /// No point at a greater squared distance can be kept.
    #[inline(always)]
    pub fn reach(&self) -> T {
        self.bar.0
    }

    #[inline(always)]
    fn admits(&self, distance: T, row: u32) -> bool {
        (distance < self.bar.0) | ((distance == self.bar.0) & (row < self.bar.1))
    }

    #[inline(always)]
    pub fn offer(&mut self, distance: T, row: u32) {
        if !self.admits(distance, row) || self.skipped_row == Some(row) {
            return;
        }
        let key = distance.key(row);
        if self.k > MAX_SORTED {
            self.found.push(key);
            if self.found.len() == self.cut_at {
                self.cut_back();
            }
            return;
        }
        if self.found.len() < self.k {
            self.found.push(key);
        }
        let found = self.found.as_mut_slice();
        let mut place = found.len() - 1;
        while place > 0 && found[place - 1] > key {
            found[place] = found[place - 1];
            place -= 1;
        }
        found[place] = key;
        if let Some(&last) = found.get(self.k - 1) {
            self.bar = T::from_key(last);
        }
    }

    fn cut_back(&mut self) {
        self.bar = T::from_key(*self.found.select_nth_unstable(self.k - 1).1);
        self.found.truncate(self.k);
        self.cut_at = self.k + self.k / 2;
    }

    #[inline(always)]
    pub fn offer_block<S: Simd>(&mut self, simd: S, distances: &Lanes<T>, rows: &Lanes<u32>) {
        // From far away, the points of a block differ only in the bits that `next_lane` does not order by.
        if self.k == 1 && self.skipped_row.is_none() {
            if let Some((distance, row)) = T::least(simd, distances, rows, self.bar.0) {
                self.offer(distance, row);
            }
            return;
        }
        let mut cursor = Cursor::default();
        while let Some(lane) = self.next_lane(simd, distances, rows, &mut cursor) {
            self.offer(distances.0[lane], rows.0[lane]);
        }
    }

    /// Steps through the lanes that still beat the bar, roughly closest first.
    #[inline(always)]
    pub fn next_lane<S: Simd>(
        &self,
        simd: S,
        distances: &Lanes<T>,
        rows: &Lanes<u32>,
        cursor: &mut Cursor,
    ) -> Option<usize> {
        T::next_below(simd, distances, rows, self.bar, cursor)
    }

    /// Writes rows of the whole input, in which the cloud starts at `first_row`.
    #[inline(always)]
    pub fn finish(&mut self, first_row: u32, out: &mut [i32]) {
        if self.k > MAX_SORTED {
            self.found.sort_unstable();
        }
        for (place, out) in out.iter_mut().enumerate() {
            *out = self.found.get(place).map_or(PADDING, |&key| (first_row + T::from_key(key).1) as i32);
        }
    }
}
