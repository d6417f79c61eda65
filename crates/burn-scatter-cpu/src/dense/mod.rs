//! The dense steps of a graph layer, on f32 matrices with many rows and few columns.
//!
//! Burn's CPU backends take a pass, on one thread, for each operation that these are made of.

mod activation;
mod affine;
mod normalize;

pub use activation::{activate, activation_gradient};
pub use affine::{affine, affine_gradient};
pub use normalize::{Normalization, column_moments, normalize, normalize_gradient};

use crate::parallel;

/// The rows that one task sums, before their sums join the others in f64.
const SUMMED_ROWS: usize = 256;

/// Runs `run(rows, sums)` on each run of [`SUMMED_ROWS`] rows, and returns the `len` sums of every run.
fn sums_by_run(
    rows: usize,
    len: usize,
    row_work: usize,
    run: &(dyn Fn(std::ops::Range<usize>, &mut [f32]) + Sync),
) -> Vec<f32> {
    let mut sums = vec![0.0; rows.div_ceil(SUMMED_ROWS) * len];
    let tasks = (0..rows).step_by(SUMMED_ROWS).zip(sums.chunks_exact_mut(len));
    parallel::for_each(tasks, rows * row_work, &|(first, sums)| run(first..rows.min(first + SUMMED_ROWS), sums));
    sums
}

/// Adds up what [`sums_by_run`] gives.
fn total(sums: &[f32], len: usize) -> Vec<f32> {
    let mut totals = vec![0.0; len];
    crate::simd::vectorized!(for run in sums.chunks_exact(len) {
        totals.iter_mut().zip(run).for_each(|(total, &sum)| *total += f64::from(sum));
    });
    totals.into_iter().map(|total| total as f32).collect()
}
