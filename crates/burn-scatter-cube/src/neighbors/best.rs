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

/// Points are ordered by squared distance, and then by row.
#[derive(CubeType)]
pub struct Best<F: Numeric> {
    distances: Array<F>,
    rows: Array<i32>,
    found: usize,
    pub wanted: usize,
    /// Where the round's part of the query's list starts.
    start: usize,
    /// No point further than this can join the list.
    pub bound: F,
    /// The last point of the round before.
    floor: F,
    floor_row: i32,
    skipped_row: i32,
}

#[cube]
impl<F: Numeric> Best<F> {
    pub fn load(round: &Round, query: usize, distances: &[F], out: &[i32]) -> Best<F> {
        let capacity = comptime!(round.capacity);
        let left = round.k - round.first_column;
        let mut best = Best::<F> {
            distances: Array::<F>::new(capacity),
            rows: Array::<i32>::new(capacity),
            found: 0usize,
            wanted: select(left < capacity, left, capacity.runtime()),
            start: query * round.k + round.first_column,
            bound: round.limit.get::<F>(),
            floor: F::from_int(-1),
            floor_row: 0i32,
            skipped_row: select(round.skips_self == 1, query as i32, -1i32),
        };
        if round.first_column > 0 {
            best.floor = distances[best.start - 1];
            best.floor_row = out[best.start - 1];
        }
        // The round before has found all that there is.
        if best.floor_row < 0 {
            best.bound = F::from_int(-1);
        }
        if round.resumes == 1 {
            for place in 0..best.wanted {
                if out[best.start + place] >= 0 {
                    best.distances[place] = distances[best.start + place];
                    best.rows[place] = out[best.start + place];
                    best.found += 1;
                }
            }
        }
        best.tighten();
        best
    }

    fn tighten(&mut self) {
        if self.found == self.wanted {
            self.bound = self.distances[self.found - 1];
        }
    }

    /// Takes a point that is within the bound.
    pub fn offer(&mut self, distance: F, row: i32) {
        if row != self.skipped_row && precedes::<F>(self.floor, self.floor_row, distance, row) {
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
                self.tighten();
            }
        }
    }

    pub fn store(&self, distances: &mut [F], out: &mut [i32]) {
        for place in 0..self.wanted {
            distances[self.start + place] = self.distances[place];
            out[self.start + place] = select(place < self.found, self.rows[place], -1i32);
        }
    }
}

#[cube]
fn precedes<F: Numeric>(distance: F, row: i32, other_distance: F, other_row: i32) -> bool {
    distance < other_distance || (distance == other_distance && row < other_row)
}
