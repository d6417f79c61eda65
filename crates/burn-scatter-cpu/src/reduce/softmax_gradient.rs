//! The gradient of a softmax. A slot's gradients must cancel, so its sums are taken in f64.

use burn_scatter_core::Geometry;

use super::Sorted;
use crate::elementary::Real;
use crate::simd::vectorized;
use crate::values::{Values, with_type};
use crate::{OutBuffer, parallel, zeros};

/// From the softmax's `weights` and their `upstream` gradient, in f32 or f64. No tensor may be empty.
pub fn softmax_gradient(geometry: Geometry, [weights, upstream]: [Values; 2], rows: (&[u32], Sorted), out: OutBuffer) {
    with_type!(wide_float A = weights.dtype => run::<A>(geometry, [weights.cast(), upstream.cast()], rows, out.take()))
}

fn run<A: Real>(geometry: Geometry, inputs: [&[A]; 2], (slots_of, sorted): (&[u32], Sorted), out: &mut [A]) {
    let Geometry { planes, rows, slots, width } = geometry;
    let row = |number: usize| inputs.map(|input| &input[number * width..][..width]);

    // For each slot and column: the weighted mean of `upstream`, and what makes the rounded weights sum to 1.
    let mut table = zeros(A::ZERO, planes * slots * 2 * width);
    parallel::for_rows(&mut table, 2 * width, 2 * width * rows.div_ceil(slots), &|first, table| {
        let mut sums = vec![[0.0; 2]; width];
        vectorized!(for (at, entries) in (first..).zip(table.chunks_exact_mut(2 * width)) {
            let (plane, slot) = (at / slots, at % slots);
            sums.fill([0.0; 2]);
            for &number in &sorted.order[sorted.offsets[slot] as usize..sorted.offsets[slot + 1] as usize] {
                let [weights, upstream] = row(plane * rows + number as usize);
                for (([total, sum], &weight), &upstream) in sums.iter_mut().zip(weights).zip(upstream) {
                    *total += weight.into();
                    *sum += weight.into() * upstream.into();
                }
            }
            for (column, &[total, sum]) in sums.iter().enumerate() {
                let factor = if total == 0.0 { 1.0 } else { 1.0 / total };
                (entries[column], entries[width + column]) = (A::from_f64(sum * factor), A::from_f64(factor));
            }
        })
    });
    parallel::for_rows(out, width, 2 * width, &|first, out| {
        let (mut plane, mut within) = (first / rows, first % rows);
        vectorized!(for out in out.chunks_exact_mut(width) {
            let [weights, upstream] = row(plane * rows + within);
            let (means, factors) = table[(plane * slots + slots_of[within] as usize) * 2 * width..].split_at(width);
            for column in 0..width {
                out[column] = (upstream[column] - means[column]) * (weights[column] * factors[column]);
            }
            (plane, within) = if within + 1 == rows { (plane + 1, 0) } else { (plane, within + 1) };
        })
    })
}
