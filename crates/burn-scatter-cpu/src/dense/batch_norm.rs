//! Batch normalisation.

use super::columns::{SUMMED_ROWS, period, sum_run, sums_by_part, tiled, total, untile};
use super::{InOut, Norm};
use crate::simd::vectorized;

/// Fills `out` with the mean of each column of `x`, and then the variance of each, with no correction.
pub fn column_moments(x: &[f32], out: &mut [f32]) {
    let width = out.len() / 2;
    let runs = x.chunks(SUMMED_ROWS * width);
    let summaries = sums_by_part(runs.clone(), 3 * width, 2 * x.len(), &|_, run, out| vectorized!(summarize(run, out)));
    // Chan's rule joins each run's mean and sum of squared deviations to those of the rows before it.
    let (mut means, mut squares, mut rows) = (vec![0.0; width], vec![0.0; width], 0.0);
    vectorized!(for (run, summary) in runs.zip(summaries.chunks_exact(3 * width)) {
        let count = (run.len() / width) as f64;
        let (inverse, share) = (count.recip(), count / (rows + count));
        let [centres, sums, own_squares] = [0, 1, 2].map(|part| &summary[part * width..][..width]);
        for column in 0..width {
            let sum = f64::from(sums[column]);
            let gap = f64::from(centres[column]) + sum * inverse - means[column];
            means[column] += gap * share;
            squares[column] += f64::from(own_squares[column]) - sum * sum * inverse + gap * gap * rows * share;
        }
        rows += count;
    });
    let moments = means.into_iter().chain(squares.into_iter().map(|squares: f64| (squares / rows).abs()));
    out.iter_mut().zip(moments).for_each(|(out, moment)| *out = moment as f32);
}

/// Writes a rough mean of each column, and the sums of the deviations from it and of their squares.
#[inline(always)]
fn summarize(run: &[f32], out: &mut [f32]) {
    let width = out.len() / 3;
    let (centres, out) = out.split_at_mut(width);
    sum_run(run, centres);
    centres.iter_mut().for_each(|sum| *sum /= (run.len() / width) as f32);
    let (centres, [mut sums, mut squares]) = (tiled(centres), [(); 2].map(|()| vec![0.0; period(width)]));
    for rows in run.chunks(centres.len()) {
        for ((value, centre), (sum, square)) in rows.iter().zip(&centres).zip(sums.iter_mut().zip(&mut squares)) {
            let deviation = value - centre;
            *sum += deviation;
            *square += deviation * deviation;
        }
    }
    untile(&sums, &mut out[..width]);
    untile(&squares, &mut out[width..]);
}

/// A [`Norm`] with a mean and a variance for each column.
#[derive(Debug)]
pub struct BatchNorm<'a> {
    norm: Norm<'a>,
    inverse_deviations: Vec<f32>,
    // These are tiled.
    means: Vec<f32>,
    scales: Vec<f32>,
    shifts: Vec<f32>,
}

impl<'a> BatchNorm<'a> {
    /// `moments` are laid out as [`column_moments`] gives them.
    pub fn new(norm: Norm<'a>, moments: &[f32]) -> Self {
        let (means, variances) = moments.split_at(norm.gamma.len());
        let inverse_deviations: Vec<_> = variances.iter().map(|&variance| norm.inverse_deviation(variance)).collect();
        let scales: Vec<_> =
            norm.gamma.iter().zip(&inverse_deviations).map(|(gamma, inverse)| gamma * inverse).collect();
        Self { norm, inverse_deviations, means: tiled(means), scales: tiled(&scales), shifts: tiled(norm.beta) }
    }

    /// Normalises `x`.
    pub fn forward(&self, x: InOut) {
        let width = self.norm.gamma.len();
        x.for_rows(width, &|first, run| {
            vectorized!({
                for rows in run.chunks_mut(self.means.len()) {
                    self.normalize(rows);
                }
                self.norm.epilogue.apply(first * width, run)
            })
        })
    }

    /// Turns the output's gradient into that of `x`, which `has_moments` if they are its own, and writes those of
    /// gamma and beta.
    pub fn backward(&self, x: &[f32], has_moments: bool, mut gradient: InOut, [gamma, beta]: [&mut [f32]; 2]) {
        let (width, period) = (gamma.len(), self.means.len());
        let len = SUMMED_ROWS * width;
        let sums = sums_by_part(gradient.parts(len), 2 * width, 2 * x.len(), &|run, gradient, sums| {
            vectorized!(self.pass_back(run * len, &x[run * len..], gradient.take(), sums))
        });
        let mut totals = vec![0.0; 2 * width];
        total(&sums, &mut totals);
        let scaled =
            |sums: &[f32]| -> Vec<_> { sums.iter().zip(&self.inverse_deviations).map(|(a, b)| a * b).collect() };
        gamma.copy_from_slice(&scaled(&totals[..width]));
        beta.copy_from_slice(&totals[width..]);

        // What reaches `x` through its variance, and through its mean.
        let shares =
            |sums: &[f32]| tiled(sums).into_iter().map(|sum| sum / (x.len() / width) as f32).collect::<Vec<_>>();
        let (slopes, offsets) = (shares(&scaled(gamma)), shares(beta));
        InOut { from: None, ..gradient }.for_rows(width, &|first, run| {
            vectorized!(for (gradient, x) in run.chunks_mut(period).zip(x[first * width..].chunks(period)) {
                let len = gradient.len();
                let (x, means, scales) = (&x[..len], &self.means[..len], &self.scales[..len]);
                let (slopes, offsets) = (&slopes[..len], &offsets[..len]);
                for at in 0..len {
                    let through_moments = offsets[at] + (x[at] - means[at]) * slopes[at];
                    gradient[at] = (gradient[at] - if has_moments { through_moments } else { 0.0 }) * scales[at];
                }
            })
        })
    }

    /// For up to a period of rows.
    #[inline(always)]
    fn normalize(&self, rows: &mut [f32]) {
        for ((value, mean), (scale, shift)) in
            rows.iter_mut().zip(&self.means).zip(self.scales.iter().zip(&self.shifts))
        {
            *value = normalize(*value, *mean, *scale, *shift);
        }
    }

    /// Passes a run's gradient back through the epilogue. Writes its sums times `x − mean`, and then alone.
    #[inline(always)]
    fn pass_back(&self, first: usize, x: &[f32], gradient: &mut [f32], out: &mut [f32]) {
        let period = self.means.len();
        let [mut normalized, mut products, mut sums] = [(); 3].map(|()| vec![0.0; period]);
        for (number, (gradient, x)) in gradient.chunks_mut(period).zip(x.chunks(period)).enumerate() {
            let len = gradient.len();
            let (x, means, products, sums) = (&x[..len], &self.means[..len], &mut products[..len], &mut sums[..len]);
            let (scales, shifts) = (&self.scales[..len], &self.shifts[..len]);
            for (at, normalized) in normalized[..len].iter_mut().enumerate() {
                *normalized = normalize(x[at], means[at], scales[at], shifts[at]);
            }
            self.norm.epilogue.pass_back(first + number * period, &normalized, gradient);
            for at in 0..len {
                products[at] += gradient[at] * (x[at] - means[at]);
                sums[at] += gradient[at];
            }
        }
        let (for_gamma, for_beta) = out.split_at_mut(out.len() / 2);
        untile(&products, for_gamma);
        untile(&sums, for_beta);
    }
}

/// Both passes round alike, so that they agree on which values a ReLU keeps.
#[inline(always)]
fn normalize(value: f32, mean: f32, scale: f32, shift: f32) -> f32 {
    (value - mean) * scale + shift
}
