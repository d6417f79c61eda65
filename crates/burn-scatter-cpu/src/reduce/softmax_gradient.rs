//! The gradient of a softmax. A slot's gradients must cancel, so its sums are taken in f64.

use burn_scatter_core::Geometry;

use super::Sorted;
use crate::blocks::{block, block_starts, with_block};
use crate::elementary::Real;
use crate::simd::{prefetch, vectorized};
use crate::values::{Values, with_type};
use crate::{OutBuffer, parallel, zeros};

/// How many rows ahead those that are read at random are fetched.
const AHEAD: usize = 16;

/// From the softmax's `weights` and their `upstream` gradient, in f32 or f64. No tensor may be empty.
pub fn softmax_gradient(geometry: Geometry, inputs: [Values; 2], (slots, sorted): (&[u32], Sorted), out: OutBuffer) {
    with_type!(wide_float A = inputs[0].dtype => {
        let (inputs, out) = (inputs.map(Values::cast::<A>), out.take());
        with_block!(N = geometry.width => {
            let table = summarize::<A, N>(geometry, inputs, sorted);
            spread::<A, N>(geometry, inputs, &table, slots, out)
        }, 16 4)
    })
}

/// Two rows for each slot: the weighted means of `upstream`, and the factors that make the rounded weights sum to 1.
fn summarize<A: Real, const N: usize>(geometry: Geometry, [weights, upstream]: [&[A]; 2], sorted: Sorted) -> Vec<A> {
    let Geometry { planes, rows, slots, width } = geometry;
    let mut table = zeros(A::ZERO, planes * slots * 2 * width);
    parallel::for_rows(&mut table, 2 * width, 2 * width * rows.div_ceil(slots), &|first, table| {
        vectorized!(for (at, entries) in (first..).zip(table.chunks_exact_mut(2 * width)) {
            let (plane, slot) = (at / slots, at % slots);
            for column in block_starts::<N>(width) {
                let start = |row: u32| (plane * rows + row as usize) * width + column;
                let (mut totals, mut sums) = ([0.0; N], [0.0; N]);
                for position in sorted.offsets[slot] as usize..sorted.offsets[slot + 1] as usize {
                    if let Some(&row) = sorted.order.get(position + AHEAD) {
                        prefetch(weights, start(row), N);
                        prefetch(upstream, start(row), N);
                    }
                    let start = start(sorted.order[position]);
                    let (weights, upstream) = (block::<A, N>(weights, start), block::<A, N>(upstream, start));
                    for lane in 0..N {
                        totals[lane] += weights[lane].into();
                        sums[lane] += weights[lane].into() * upstream[lane].into();
                    }
                }
                for lane in 0..N {
                    let factor = if totals[lane] == 0.0 { 1.0 } else { 1.0 / totals[lane] };
                    entries[column + lane] = A::from_f64(sums[lane] * factor);
                    entries[width + column + lane] = A::from_f64(factor);
                }
            }
        })
    });
    table
}

fn spread<A: Real, const N: usize>(geometry: Geometry, inputs: [&[A]; 2], table: &[A], slots: &[u32], out: &mut [A]) {
    let Geometry { rows, width, .. } = geometry;
    parallel::for_rows(out, width, 2 * width, &|first, out| {
        let (mut plane, mut row) = (first / rows, first % rows);
        vectorized!(for (number, out) in (first..).zip(out.chunks_exact_mut(width)) {
            let entries = |slot: u32| (plane * geometry.slots + slot as usize) * 2 * width;
            if let Some(&slot) = slots.get(row + AHEAD) {
                prefetch(table, entries(slot), 2 * width);
            }
            for column in block_starts::<N>(width) {
                let (start, entry) = (number * width + column, entries(slots[row]) + column);
                let (weights, upstream) = (block::<A, N>(inputs[0], start), block::<A, N>(inputs[1], start));
                let (means, factors) = (block::<A, N>(table, entry), block::<A, N>(table, entry + width));
                let gradient = |lane: usize| (upstream[lane] - means[lane]) * (weights[lane] * factors[lane]);
                out[column..column + N].copy_from_slice(&std::array::from_fn::<A, N, _>(gradient));
            }
            (plane, row) = if row + 1 == rows { (plane + 1, 0) } else { (plane, row + 1) };
        })
    })
}
