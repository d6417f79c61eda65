//! The mean cross-entropy of rows of logits, and its gradient.

use burn_scatter_core::MASKED_LABEL;

use crate::elementary::Real;
use crate::parallel;
use crate::simd::vectorized;

/// The elements of work that one logit is worth.
const WORK: usize = 4;

/// The loss, for normalised labels. It is 0 if all are masked.
pub fn cross_entropy(logits: &[f32], labels: &[i32]) -> f32 {
    let (classes, mut losses) = (logits.len() / labels.len(), vec![0.0; labels.len()]);
    parallel::for_rows(&mut losses, 1, WORK * classes, &|first, losses| {
        let logits = &logits[first * classes..][..losses.len() * classes];
        let mut powers = vec![0.0; logits.len()];
        exponentials(logits, classes, &mut powers);
        let rows = logits.chunks_exact(classes).zip(powers.chunks_exact(classes));
        for ((loss, &label), (logits, powers)) in losses.iter_mut().zip(&labels[first..]).zip(rows) {
            *loss = match label {
                MASKED_LABEL => 0.0,
                ..0 => f64::NAN,
                class => sum(powers).ln() + (f64::from(peak(logits)) - f64::from(logits[class as usize])),
            };
        }
    });
    (losses.iter().sum::<f64>() / counted(labels)) as f32
}

/// Fills `out` with the gradient of the logits, given that of the loss.
pub fn cross_entropy_gradient(logits: &[f32], labels: &[i32], upstream: f32, out: &mut [f32]) {
    let (classes, share) = (logits.len() / labels.len(), f64::from(upstream) / counted(labels));
    parallel::for_rows(out, classes, WORK * classes, &|first, out| {
        exponentials(&logits[first * classes..], classes, out);
        for (row, &label) in out.chunks_exact_mut(classes).zip(&labels[first..]) {
            match label {
                MASKED_LABEL => row.fill(0.0),
                ..0 => row.fill(f32::NAN),
                class => {
                    let (total, own) = (sum(row), f64::from(row[class as usize]));
                    let factor = (share / total) as f32;
                    row.iter_mut().for_each(|power| *power *= factor);
                    row[class as usize] = (share * (own - total) / total) as f32;
                }
            }
        }
    })
}

/// Fills `out` with the exponentials of the logits less their row's largest. Rows may be too short for vectors.
fn exponentials(logits: &[f32], classes: usize, out: &mut [f32]) {
    vectorized!({
        for (out, logits) in out.chunks_exact_mut(classes).zip(logits.chunks_exact(classes)) {
            let peak = peak(logits);
            out.iter_mut().zip(logits).for_each(|(out, logit)| *out = logit - peak);
        }
        for value in out {
            *value = Real::exp(*value);
        }
    })
}

#[inline(always)]
fn peak(logits: &[f32]) -> f32 {
    logits.iter().fold(f32::NEG_INFINITY, |peak, &logit| if logit > peak { logit } else { peak })
}

fn sum(powers: &[f32]) -> f64 {
    powers.iter().copied().map(f64::from).sum()
}

fn counted(labels: &[i32]) -> f64 {
    labels.iter().filter(|&&label| label != MASKED_LABEL).count().max(1) as f64
}
