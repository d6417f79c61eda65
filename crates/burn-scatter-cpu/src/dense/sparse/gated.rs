//! `upstream · weightᵀ` only where `x` is not zero, which is all that the ReLU before `x` passes back.

use pulp::Simd;

use super::panel::{Kernel, Panels, Row, bits, dispatch, load};
use crate::simd::prefetch;

/// Replaces each element of a run of rows of `x` that is not zero.
pub fn multiply_gated(upstream: &[f32], weight: &Panels, x: &mut [f32]) {
    dispatch(Product { upstream, weight, x }, weight.width)
}

struct Product<'a> {
    upstream: &'a [f32],
    weight: &'a Panels,
    x: &'a mut [f32],
}

impl Kernel for Product<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) {
        let Self { upstream, weight, x: out } = self;
        let (&Panels { rows: inputs, columns: outputs, depth, width, .. }, masks) = (weight, weight.masks(out));
        let rows = out.len() / inputs;
        out.fill(0.0);
        for (columns, strip) in weight.strips::<S, V>() {
            for ((first, panel), masks) in (0..).step_by(depth).zip(strip.chunks(depth)).zip(masks.chunks(rows)) {
                for (row, &mask) in masks.iter().enumerate() {
                    prefetch(upstream, (row + if first == 0 { 8 } else { 2 }) * outputs + columns.start, width);
                    let out = &mut out[row * inputs + first..][..panel.len()];
                    prefetch(out, 2 * inputs, depth);
                    let upstream = load::<S, V>(simd, &upstream[row * outputs..][columns.clone()]);
                    for at in bits(mask) {
                        out[at] += dot(simd, &upstream, &panel[at]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn dot<S: Simd, const V: usize>(simd: S, a: &Row<S, V>, b: &Row<S, V>) -> f32 {
    let mut sums = [simd.mul_f32s(a[0], b[0]), simd.mul_f32s(a[1], b[1])];
    for at in 2..V {
        sums[at % 2] = simd.mul_add_f32s(a[at], b[at], sums[at % 2]);
    }
    simd.reduce_sum_f32s(simd.add_f32s(sums[0], sums[1]))
}
