//! Batch normalisation in training, with the ReLU that follows it.

use std::ops::Range;

use super::{SUMMED_ROWS, sums_by_run, total};
use crate::blocks::{block, block_starts, with_block};
use crate::simd::vectorized;
use crate::{OutBuffer, parallel};

/// `relu((x − mean) · gamma / √(variance + epsilon) + beta)` in each column. There is at least one.
#[derive(Clone, Copy, Debug)]
pub struct Normalization<'a> {
    /// What [`column_moments`] gives.
    pub moments: &'a [f32],
    /// The scale of each column.
    pub gamma: &'a [f32],
    /// The shift of each column.
    pub beta: &'a [f32],
    /// Keeps the divisor from 0.
    pub epsilon: f64,
}

/// The mean of each column of `x`, and then the variance of each, with no correction.
pub fn column_moments(x: &[f32], width: usize) -> Vec<f32> {
    let rows = x.len() / width;
    let summarize = with_block!(N = width => summarize_run::<N>, 32 16 8 4);
    let runs =
        sums_by_run(rows, 3 * width, 2 * width, &|run, out| summarize(&x[run.start * width..run.end * width], out));
    let (means, variances): (Vec<_>, Vec<_>) = (0..width)
        .map(|column| {
            let counts = (0..rows).step_by(SUMMED_ROWS).map(|first| SUMMED_ROWS.min(rows - first) as f64);
            // The count, mean and sum of squared deviations of each run.
            let runs = counts.zip(runs.chunks_exact(3 * width)).map(|(count, run)| {
                let [centre, sum, squares] = [0, 1, 2].map(|part| f64::from(run[part * width + column]));
                (count, centre + sum / count, squares - sum * sum / count)
            });
            let mean = runs.clone().map(|(count, mean, _)| count * mean).sum::<f64>() / rows as f64;
            let squares: f64 = runs.map(|(count, own, squares)| squares + count * (own - mean).powi(2)).sum();
            (mean as f32, (squares / rows as f64).abs() as f32)
        })
        .unzip();
    [means, variances].concat()
}

/// Writes a rough mean of each column, and the sums of the deviations from it and of their squares.
fn summarize_run<const N: usize>(x: &[f32], out: &mut [f32]) {
    let width = out.len() / 3;
    vectorized!(for column in block_starts::<N>(width) {
        let [mut centres, mut sums, mut squares] = [[0.0; N]; 3];
        for row in x.chunks_exact(width) {
            centres.iter_mut().zip(block::<f32, N>(row, column)).for_each(|(sum, value)| *sum += value);
        }
        centres.iter_mut().for_each(|sum| *sum /= (x.len() / width) as f32);
        for row in x.chunks_exact(width) {
            let values = block::<f32, N>(row, column);
            for lane in 0..N {
                let deviation = values[lane] - centres[lane];
                sums[lane] += deviation;
                squares[lane] += deviation * deviation;
            }
        }
        for (part, values) in [centres, sums, squares].iter().enumerate() {
            out[part * width + column..][..N].copy_from_slice(values);
        }
    })
}

/// Fills `out` with the normalised `x`.
pub fn normalize(normalization: Normalization, x: &[f32], out: OutBuffer) {
    let (columns, width) = (Columns::new(normalization), normalization.gamma.len());
    let forward = with_block!(N = width => Columns::forward::<N>, 32 16 8 4);
    parallel::fill_rows::<f32>(out, width, width, &|first, out| forward(&columns, &x[first * width..], out))
}

/// Fills `out` with the gradient for `x`, on which the moments depend too. Returns those for gamma and beta.
pub fn normalize_gradient(normalization: Normalization, x: &[f32], upstream: &[f32], out: OutBuffer) -> [Vec<f32>; 2] {
    let (columns, width) = (Columns::new(normalization), normalization.gamma.len());
    let rows = x.len() / width;
    let both = |rows: Range<usize>| [x, upstream].map(|values| &values[rows.start * width..rows.end * width]);
    let sum = with_block!(N = width => Columns::sum_gradients::<N>, 32 16 8 4);
    let sums = sums_by_run(rows, 2 * width, 2 * width, &|run, sums| sum(&columns, both(run), sums));
    let mut for_gamma = total(&sums, 2 * width);
    let for_beta = for_gamma.split_off(width);
    for_gamma.iter_mut().zip(&columns.inverse_deviations).for_each(|(sum, inverse)| *sum *= inverse);

    let slopes: Vec<_> =
        for_gamma.iter().zip(&columns.inverse_deviations).map(|(sum, inverse)| sum * inverse / rows as f32).collect();
    let offsets: Vec<_> = for_beta.iter().map(|sum| sum / rows as f32).collect();
    let backward = with_block!(N = width => Columns::backward::<N>, 32 16 8 4);
    parallel::fill_rows::<f32>(out, width, 2 * width, &|first, out| {
        backward(&columns, both(first..first + out.len() / width), [&slopes, &offsets], out)
    });
    [for_gamma, for_beta]
}

struct Columns<'a> {
    means: &'a [f32],
    inverse_deviations: Vec<f32>,
    scales: Vec<f32>,
    shifts: &'a [f32],
}

impl<'a> Columns<'a> {
    fn new(Normalization { moments, gamma, beta, epsilon }: Normalization<'a>) -> Self {
        let (means, variances) = moments.split_at(gamma.len());
        let inverse_deviations: Vec<_> =
            variances.iter().map(|&variance| (f64::from(variance) + epsilon).sqrt().recip() as f32).collect();
        let scales = gamma.iter().zip(&inverse_deviations).map(|(gamma, inverse)| gamma * inverse).collect();
        Self { means, inverse_deviations, scales, shifts: beta }
    }

    /// The means, scales and shifts from this column on.
    #[inline(always)]
    fn block<const N: usize>(&self, column: usize) -> [[f32; N]; 3] {
        [*block(self.means, column), *block(&self.scales, column), *block(self.shifts, column)]
    }

    fn forward<const N: usize>(&self, x: &[f32], out: &mut [f32]) {
        let width = self.means.len();
        vectorized!(for column in block_starts::<N>(width) {
            let [means, scales, shifts] = self.block::<N>(column);
            for (x, out) in x.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
                let mut values = *block::<f32, N>(x, column);
                for lane in 0..N {
                    let value = (values[lane] - means[lane]) * scales[lane] + shifts[lane];
                    values[lane] = if value <= 0.0 { 0.0 } else { value };
                }
                out[column..column + N].copy_from_slice(&values);
            }
        })
    }

    /// Writes the sums of the gradient that passes the ReLU times `x − mean`, and then of it alone.
    fn sum_gradients<const N: usize>(&self, [x, upstream]: [&[f32]; 2], out: &mut [f32]) {
        let width = self.means.len();
        vectorized!(for column in block_starts::<N>(width) {
            let (tables, [mut products, mut sums]) = (self.block::<N>(column), [[0.0; N]; 2]);
            for (x, upstream) in x.chunks_exact(width).zip(upstream.chunks_exact(width)) {
                let [centred, passed] = pass(&tables, block(x, column), block(upstream, column));
                for lane in 0..N {
                    products[lane] += passed[lane] * centred[lane];
                    sums[lane] += passed[lane];
                }
            }
            out[column..][..N].copy_from_slice(&products);
            out[width + column..][..N].copy_from_slice(&sums);
        })
    }

    fn backward<const N: usize>(&self, [x, upstream]: [&[f32]; 2], [slopes, offsets]: [&[f32]; 2], out: &mut [f32]) {
        let width = self.means.len();
        vectorized!(for column in block_starts::<N>(width) {
            let tables @ [_, scales, _] = self.block::<N>(column);
            let (slopes, offsets) = (*block::<f32, N>(slopes, column), *block::<f32, N>(offsets, column));
            let pairs = x.chunks_exact(width).zip(upstream.chunks_exact(width));
            for ((x, upstream), out) in pairs.zip(out.chunks_exact_mut(width)) {
                let [centred, mut values] = pass(&tables, block(x, column), block(upstream, column));
                for lane in 0..N {
                    values[lane] = (values[lane] - offsets[lane] - centred[lane] * slopes[lane]) * scales[lane];
                }
                out[column..column + N].copy_from_slice(&values);
            }
        })
    }
}

/// `x − mean`, and the gradient that passes the ReLU.
#[inline(always)]
fn pass<const N: usize>([means, scales, shifts]: &[[f32; N]; 3], x: &[f32; N], upstream: &[f32; N]) -> [[f32; N]; 2] {
    let (mut centred, mut passed) = (*x, *upstream);
    for lane in 0..N {
        centred[lane] -= means[lane];
        passed[lane] = if centred[lane] * scales[lane] + shifts[lane] <= 0.0 { 0.0 } else { passed[lane] };
    }
    [centred, passed]
}
