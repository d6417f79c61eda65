//! Layer normalisation.

use super::columns::{SUMMED_ROWS, add, sums_by_part, total};
use super::{Epilogue, InOut};
use crate::simd::vectorized;

/// `epilogue((x − mean) / √(variance + epsilon) · gamma + beta)`. Its own methods take each row's moments.
#[derive(Clone, Copy, Debug)]
pub struct Norm<'a> {
    /// The scale of each column.
    pub gamma: &'a [f32],
    /// The shift of each column.
    pub beta: &'a [f32],
    /// Keeps the divisor from 0.
    pub epsilon: f64,
    /// What follows.
    pub epilogue: Epilogue,
}

impl Norm<'_> {
    /// Normalises each row of `x`.
    pub fn forward(self, x: InOut) {
        let width = self.gamma.len();
        x.for_rows(width, &|first, run| {
            vectorized!({
                for row in run.chunks_exact_mut(width) {
                    self.standardize(row);
                    self.scale_and_shift(row);
                }
                self.epilogue.apply(first * width, run)
            })
        })
    }

    /// Turns the output's gradient into that of `x`, and writes those of gamma and beta.
    pub fn backward(self, x: &[f32], mut gradient: InOut, [gamma, beta]: [&mut [f32]; 2]) {
        let (width, len) = (gamma.len(), SUMMED_ROWS * gamma.len());
        let sums = sums_by_part(gradient.parts(len), 2 * width, 4 * x.len(), &|run, gradient, sums| {
            vectorized!(self.pass_back(run * len, &x[run * len..], gradient.take(), sums))
        });
        let mut totals = vec![0.0; 2 * width];
        total(&sums, &mut totals);
        gamma.copy_from_slice(&totals[..width]);
        beta.copy_from_slice(&totals[width..]);
    }

    #[inline(always)]
    pub(super) fn inverse_deviation(self, variance: f32) -> f32 {
        (f64::from(variance) + self.epsilon).sqrt().recip() as f32
    }

    /// Gives the row mean 0 and variance 1, and returns the factor.
    #[inline(always)]
    fn standardize(self, row: &mut [f32]) -> f32 {
        // The second pass takes out what the first mean lost to rounding.
        for _ in 0..2 {
            let mean = mean_of(row, row, |x, _| x);
            row.iter_mut().for_each(|x| *x -= mean);
        }
        let inverse = self.inverse_deviation(mean_of(row, row, |x, _| x * x));
        row.iter_mut().for_each(|x| *x *= inverse);
        inverse
    }

    #[inline(always)]
    fn scale_and_shift(self, row: &mut [f32]) {
        for (x, (gamma, beta)) in row.iter_mut().zip(self.gamma.iter().zip(self.beta)) {
            *x = *x * gamma + beta;
        }
    }

    /// The backward pass of a run of rows, which adds to the gradients of gamma and then beta.
    #[inline(always)]
    fn pass_back(self, first: usize, x: &[f32], gradient: &mut [f32], sums: &mut [f32]) {
        let width = self.gamma.len();
        let (for_gamma, for_beta) = sums.split_at_mut(width);
        let [mut standard, mut normalized] = [(); 2].map(|()| vec![0.0; width]);
        for (row, (gradient, x)) in gradient.chunks_exact_mut(width).zip(x.chunks_exact(width)).enumerate() {
            standard.copy_from_slice(x);
            let inverse = self.standardize(&mut standard);
            normalized.copy_from_slice(&standard);
            self.scale_and_shift(&mut normalized);
            self.epilogue.pass_back(first + row * width, &normalized, gradient);
            add(gradient, for_beta);
            for column in 0..width {
                for_gamma[column] += gradient[column] * standard[column];
                gradient[column] *= self.gamma[column];
            }
            let (offset, slope) = (mean_of(gradient, gradient, |g, _| g), mean_of(gradient, &standard, |g, x| g * x));
            for (gradient, x) in gradient.iter_mut().zip(&standard) {
                *gradient = (*gradient - offset - x * slope) * inverse;
            }
        }
    }
}

/// The mean of `term` over two rows, summed in the same order with any instruction set.
#[inline(always)]
fn mean_of(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    const LANES: usize = 32;
    let ((left_blocks, left_rest), (right_blocks, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..LANES {
            sums[lane] += term(left[lane], right[lane]);
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(&left, &right)| term(left, right)).sum();
    let quarters: [f32; 8] = std::array::from_fn(|at| (sums[at] + sums[at + 8]) + (sums[at + 16] + sums[at + 24]));
    (quarters.iter().sum::<f32>() + rest) / left.len() as f32
}
