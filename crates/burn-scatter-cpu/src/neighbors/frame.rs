//! Turns points into factors whose product bounds their squared distance from below.
//!
//! Let `a` and `b` be a query and a point less the centre, rounded to f32, `A` and `B` their computed
//! squared distances from the centre, `w` the width, `u = 2⁻²⁴` and `N = A + B`. The product gives
//! `score = (1 − ε)·B − 2⟨a, b⟩`. To first order in `u`, the squared distance `d` that defines the
//! answer differs from `A + B − 2⟨a, b⟩` by at most these, in f32, and by no more in f64:
//!
//! - `2(w + 2)·u·N` for rounding in `d`, which is at most `2N`;
//! - `4·u·N` for rounding `a` and `b`, which moves `a − b` by at most `u·(|a| + |b|)`;
//! - `(w + 4)·u·N` for `A` and `B` against `|a|²` and `|b|²`.
//!
//! The score, fused or not, is off by at most `(2w + 3)·u·N`, as its terms add up to at most `2N` in
//! magnitude. That makes `(5w + 15)·u·N`, and `ε = (6w + 32)·u` also covers the higher orders while
//! `w·u ≤ 2⁻⁸`. An underflow loses at most `2⁻¹⁵⁰`, so `τ = w·2⁻¹²⁶` covers them all. Hence
//! `d ≥ score + (1 − ε)·A − τ`, and a point is ruled out only if that exceeds the distance to beat.
//! Points so far from the centre that a score could overflow are never ruled out.

use pulp::Simd;

use super::coordinate::Coordinate;
use super::points::{Points, squared_distance};

/// The bound holds up to this width.
pub const MAX_WIDTH: usize = 1 << 16;

/// No score overflows while squared distances from the centre are at most this.
const MAX_NORM: f64 = 1e36;

/// Points whose median is the centre. A median, because an outlier would drag a mean away.
const CENTRE_SAMPLES: usize = 15;

/// Coordinates about a centre, which keeps the bound tight for clouds far from the origin.
pub struct Frame<T> {
    centre: Vec<T>,
    /// `1 − ε`.
    discount: f64,
}

impl<T: Coordinate> Frame<T> {
    pub fn around(points: Points<T>) -> Self {
        let median = |axis: usize| {
            let mut keys: [_; CENTRE_SAMPLES] =
                std::array::from_fn(|sample| points.row(sample * points.len / CENTRE_SAMPLES)[axis].key(0));
            T::from_key(*keys.select_nth_unstable(CENTRE_SAMPLES / 2).1).0
        };
        let discount = 1.0 - (6 * points.width + 32) as f64 * f64::from(f32::EPSILON / 2.0);
        Self { centre: (0..points.width).map(median).collect(), discount }
    }

    /// Writes `b` over zeros, and returns the term that its scores start from.
    #[inline(always)]
    pub fn place_point<'s, S: Simd>(&self, simd: S, point: &[T], slots: impl Iterator<Item = &'s mut f32>) -> f32 {
        self.place(simd, point, 1.0, slots) as f32
    }

    /// Writes `−2a` over zeros, and returns what turns its scores into lower bounds.
    #[inline(always)]
    pub fn place_query<'s, S: Simd>(&self, simd: S, query: &[T], slots: impl Iterator<Item = &'s mut f32>) -> f64 {
        self.place(simd, query, -2.0, slots) - query.len() as f64 * f64::from(f32::MIN_POSITIVE)
    }

    /// Writes `factor · (point − centre)` over zeros, and returns the discounted squared distance
    /// from the centre. A point too far out stays zero and returns −∞.
    #[inline(always)]
    fn place<'s, S: Simd>(&self, simd: S, point: &[T], factor: f32, slots: impl Iterator<Item = &'s mut f32>) -> f64 {
        let norm: f64 = squared_distance(simd, point, &self.centre).into();
        if norm > MAX_NORM {
            return f64::NEG_INFINITY;
        }
        for ((&value, &centre), slot) in point.iter().zip(&self.centre).zip(slots) {
            *slot = factor * (value - centre).into() as f32;
        }
        self.discount * norm
    }
}
