//! The closest points that one query has met.

use burn_scatter_core::Search;

use crate::prelude::*;

/// The most neighbours that a thread keeps. A larger `k` takes several rounds, each of which
/// looks for those after the last that was found.
const ROUND: usize = 32;

pub fn capacity(search: Search) -> usize {
    search.k.next_power_of_two().min(ROUND)
}

/// The neighbours from `first_column` on. A launch that `resumes` starts from those that the last one stored.
pub fn round(search: Search, x: &CubeTensor, first_column: usize, resumes: bool) -> RoundLaunch {
    let limit = factor(x, rounded_down(search.max_squared_distance, x.dtype));
    RoundLaunch::new(search.k, first_column, resumes.into(), search.skips_self.into(), limit, capacity(search))
}

/// The greatest value of the type that is at most `limit`.
fn rounded_down(limit: f64, dtype: DType) -> f64 {
    let nearest = limit as f32;
    match dtype {
        DType::F32 if f64::from(nearest) > limit => nearest.next_down().into(),
        _ => limit,
    }
}

#[derive(CubeLaunch, CubeType)]
pub struct Round {
    k: usize,
    pub first_column: usize,
    pub resumes: u32,
    skips_self: u32,
    limit: InputScalar,
    #[cube(comptime)]
    capacity: usize,
}

#[cube]
impl Round {
    /// Where this round's columns of a query start among the results.
    pub fn in_results(&self, query: usize) -> usize {
        query * self.k + self.first_column
    }

    /// Where a list starts among those of the [parts](super::parts).
    pub fn in_parts(&self, list: usize) -> usize {
        list * self.capacity
    }
}

/// Points are ordered by distance, and then by row.
#[derive(CubeType)]
pub struct Best<F: Numeric> {
    distances: Array<F>,
    rows: Array<i32>,
    found: usize,
    pub wanted: usize,
    /// No point further than this can join the list.
    pub bound: F,
    /// The last point of the round before, if there was one. Its row is −1 if that round found all that there is.
    has_floor: bool,
    floor: F,
    floor_row: i32,
    skipped_row: i32,
}

#[cube]
impl<F: Numeric> Best<F> {
    /// An empty list, for the points after those that earlier rounds stored in the results.
    pub fn new(round: &Round, query: usize, distances: &[F], out: &[i32]) -> Best<F> {
        let capacity = comptime!(round.capacity);
        let left = round.k - round.first_column;
        let mut best = Best::<F> {
            distances: Array::<F>::new(capacity),
            rows: Array::<i32>::new(capacity),
            found: 0usize,
            wanted: select(left < capacity, left, capacity.runtime()),
            bound: round.limit.get::<F>(),
            has_floor: round.first_column > 0,
            floor: F::from_int(0),
            floor_row: 0i32,
            skipped_row: select(round.skips_self == 1, query as i32, -1i32),
        };
        if best.has_floor {
            best.floor = distances[round.in_results(query) - 1];
            best.floor_row = out[round.in_results(query) - 1];
        }
        best
    }

    /// Whether an earlier round has found all that there is.
    pub fn is_spent(&self) -> bool {
        self.floor_row < 0
    }

    /// Takes what it can of a list that was stored at `start`.
    pub fn merge(&mut self, start: usize, distances: &[F], rows: &[i32]) {
        for at in start..start + self.wanted {
            if rows[at] < 0 || distances[at] > self.bound {
                break;
            }
            self.offer(distances[at], rows[at]);
        }
    }

    /// Takes a point that is within the bound.
    pub fn offer(&mut self, distance: F, row: i32) {
        let is_new = !self.has_floor || precedes::<F>(self.floor, self.floor_row, distance, row);
        if is_new && row != self.skipped_row && !self.is_spent() {
            let mut place = self.found;
            while place > 0 {
                if precedes::<F>(self.distances[place - 1], self.rows[place - 1], distance, row) {
                    break;
                }
                if place < self.wanted {
                    self.distances[place] = self.distances[place - 1];
                    self.rows[place] = self.rows[place - 1];
                }
                place -= 1;
            }
            if place < self.wanted {
                self.distances[place] = distance;
                self.rows[place] = row;
                self.found = select(self.found < self.wanted, self.found + 1, self.found);
                if self.found == self.wanted {
                    self.bound = self.distances[self.found - 1];
                }
            }
        }
    }

    /// Places that are left over get the row −1 and the limit.
    pub fn store(&self, start: usize, distances: &mut [F], rows: &mut [i32]) {
        for place in 0..self.wanted {
            distances[start + place] = select(place < self.found, self.distances[place], self.bound);
            rows[start + place] = select(place < self.found, self.rows[place], -1i32);
        }
    }
}

#[cube]
fn precedes<F: Numeric>(distance: F, row: i32, other_distance: F, other_row: i32) -> bool {
    distance < other_distance || (distance == other_distance && row < other_row)
}
