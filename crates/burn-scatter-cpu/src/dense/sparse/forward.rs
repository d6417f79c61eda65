//! `x · weight`, with the roundings of the dense product, so that no row's result depends on the zeros of others.

use bytemuck::cast_slice_mut;
use pulp::Simd;

use super::panel::{Kernel, Panels, add_rows, as_rows_mut, dispatch, load, plus, store};
use crate::dense::matmul::CHAIN;
use crate::pool::Block;
use crate::simd::prefetch;

/// Writes the product of a run of rows to `out`, or adds it.
pub fn multiply(x: &[f32], weight: &Panels, out: &mut [f32], adds: bool) {
    dispatch(Product { x: &x[..out.len() / weight.columns * weight.rows], weight, out, adds }, weight.width)
}

struct Product<'a> {
    x: &'a [f32],
    weight: &'a Panels,
    out: &'a mut [f32],
    adds: bool,
}

impl Kernel for Product<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) {
        let Self { x, weight, out, adds } = self;
        let (&Panels { rows: inputs, columns: outputs, depth, width, .. }, masks) = (weight, weight.masks(x));
        let mut block = Block::stale(x.len() / inputs * width * size_of::<f32>());
        let held = as_rows_mut::<S, V>(cast_slice_mut(&mut block));
        for (columns, strip) in weight.strips::<S, V>() {
            for ((first, panel), masks) in (0..).step_by(depth).zip(strip.chunks(depth)).zip(masks.chunks(held.len())) {
                let (starts, ends) = (first % CHAIN == 0, (first + depth) % CHAIN == 0 || first + depth >= inputs);
                for (row, (held, &mask)) in held.iter_mut().zip(masks).enumerate() {
                    let x = &x[row * inputs + first..][..panel.len()];
                    prefetch(x, 2 * inputs, depth);
                    let sums = if starts { [simd.splat_f32s(0.0); V] } else { *held };
                    let sums = add_rows(
                        simd,
                        sums,
                        panel,
                        mask,
                        #[inline(always)]
                        |at| x[at],
                    );
                    if !ends {
                        *held = sums;
                        continue;
                    }
                    prefetch(out, (row + 8) * outputs + columns.start, width);
                    let out = &mut out[row * outputs..][columns.clone()];
                    store(simd, if adds || first >= CHAIN { plus(simd, load(simd, out), sums) } else { sums }, out)
                }
            }
        }
    }
}
