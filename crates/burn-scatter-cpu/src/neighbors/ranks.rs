//! Distances as integers, for merging the answers of searches in parts of a cloud.

use pulp::Scalar;

use super::coordinate::Coordinate;
use super::points::squared_distance;
use crate::values::{Values, with_type};

/// Ranks the `rows` of `points` by their distance from the one point in `from`.
///
/// Ranks compare as [`knn`](super::knn) and [`farthest_points`](super::farthest_points) compare the
/// distances, also where those overflow. None is `u64::MAX`.
pub fn distance_ranks(from: Values, points: Values, rows: &[u32], ranks: &mut [u64]) {
    with_type!(wide_float T = from.dtype => {
        let (from, points) = (from.cast::<T>(), points.cast::<T>());
        for (out, &row) in ranks.iter_mut().zip(rows) {
            *out = rank(from, &points[row as usize * from.len()..][..from.len()]);
        }
    })
}

fn rank<T: Coordinate>(a: &[T], b: &[T]) -> u64 {
    let distance = |a: &[T], b: &[T]| -> f64 { squared_distance(Scalar::new(), a, b).into() };
    let shrunk = |point: &[T]| point.iter().map(|&value| value * T::from_f64(T::SHRINK)).collect::<Vec<_>>();
    match distance(a, b) {
        finite if finite.is_finite() => finite.to_bits(),
        // The sign bit is free, and puts these after all others.
        _ => 1 << 63 | distance(&shrunk(a), &shrunk(b)).min(f64::INFINITY).to_bits(),
    }
}
