//! Products with a matrix that is small enough to stay in the cache, and so needs no packing.

use pulp::{Arch, Simd, WithSimd};

use super::{sums_by_run, total};
use crate::{OutBuffer, parallel};

/// The multiplications that take as long as an element of other work.
const PRODUCTS_PER_WORK: usize = 16;

/// `out = x · weight + bias`, for a weight of `[inputs, outputs]`. Neither length is 0.
pub fn affine([inputs, outputs]: [usize; 2], x: &[f32], weight: &[f32], bias: Option<&[f32]>, out: OutBuffer) {
    parallel::fill_rows::<f32>(out, outputs, row_work(inputs, outputs), &|first, out| {
        let left = Left { values: &x[first * inputs..], row_stride: inputs, step: 1 };
        Arch::new().dispatch(Product { left, right: &weight[..inputs * outputs], columns: outputs, bias, out })
    })
}

/// The gradients of [`affine`] for the weight and the bias.
pub fn affine_gradient([inputs, outputs]: [usize; 2], x: &[f32], upstream: &[f32]) -> [Vec<f32>; 2] {
    let len = (inputs + 1) * outputs;
    let sums = sums_by_run(x.len() / inputs, len, row_work(inputs, outputs), &|rows, sums| {
        let (out, bias) = sums.split_at_mut(inputs * outputs);
        let left = Left { values: &x[rows.start * inputs..], row_stride: 1, step: inputs };
        let right = &upstream[rows.start * outputs..rows.end * outputs];
        Arch::new().dispatch(Product { left, right, columns: outputs, bias: None, out });
        let ones = Left { values: &[1.0], row_stride: 0, step: 0 };
        Arch::new().dispatch(Product { left: ones, right, columns: outputs, bias: None, out: bias });
    });
    let mut weight = total(&sums, len);
    let bias = weight.split_off(inputs * outputs);
    [weight, bias]
}

fn row_work(inputs: usize, outputs: usize) -> usize {
    inputs.max(outputs) + inputs * outputs / PRODUCTS_PER_WORK
}

/// A matrix whose element `[row, k]` is at `row · row_stride + k · step`.
#[derive(Clone, Copy)]
struct Left<'a> {
    values: &'a [f32],
    row_stride: usize,
    step: usize,
}

/// `out = left · right + bias`, fused where the processor can. `right` and `out` have `columns` columns.
struct Product<'a> {
    left: Left<'a>,
    right: &'a [f32],
    columns: usize,
    bias: Option<&'a [f32]>,
    out: &'a mut [f32],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (rows, mut row) = (self.out.len() / self.columns, 0);
        // The sums of a tile leave a few registers for the factors.
        while S::REGISTER_COUNT >= 32 && rows - row >= 8 {
            self.band::<S, 8>(simd, row);
            row += 8;
        }
        while rows - row >= 4 {
            self.band::<S, 4>(simd, row);
            row += 4;
        }
        for row in row..rows {
            self.band::<S, 1>(simd, row);
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn band<S: Simd, const ROWS: usize>(&mut self, simd: S, row: usize) {
        let mut column = 0;
        while self.columns - column >= 2 * S::F32_LANES {
            self.tile::<S, ROWS, 2>(simd, row, column, S::F32_LANES);
            column += 2 * S::F32_LANES;
        }
        while column < self.columns {
            self.tile::<S, ROWS, 1>(simd, row, column, S::F32_LANES.min(self.columns - column));
            column += S::F32_LANES;
        }
    }

    /// Each vector has `lanes` columns.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
        lanes: usize,
    ) {
        let Self { left: Left { values, row_stride, step }, right, columns, bias, .. } = *self;
        let span = (right.len() / columns - 1) * step + 1;
        let mut left = [values; ROWS];
        for (offset, left) in left.iter_mut().enumerate() {
            *left = &values[(row + offset) * row_stride..][..span];
        }
        let start = match bias {
            Some(bias) => load::<S, VECTORS>(simd, &bias[column..], lanes),
            None => [simd.splat_f32s(0.0); VECTORS],
        };
        let mut sums = [start; ROWS];
        for (k, right) in right.chunks_exact(columns).enumerate() {
            let right = load::<S, VECTORS>(simd, &right[column..], lanes);
            for offset in 0..ROWS {
                let factor = simd.splat_f32s(left[offset][k * step]);
                for vector in 0..VECTORS {
                    sums[offset][vector] = simd.mul_add_e_f32s(factor, right[vector], sums[offset][vector]);
                }
            }
        }
        for (offset, sums) in sums.into_iter().enumerate() {
            let out = &mut self.out[(row + offset) * columns + column..][..VECTORS * lanes];
            match VECTORS {
                1 => simd.partial_store_f32s(out, sums[0]),
                _ => out.copy_from_slice(bytemuck::cast_slice(&sums)),
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32], lanes: usize) -> [S::f32s; VECTORS] {
    match VECTORS {
        1 => [simd.partial_load_f32s(&values[..lanes]); VECTORS],
        _ => S::as_simd_f32s(&values[..VECTORS * S::F32_LANES]).0.try_into().expect("there are as many vectors"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, whose products and sums are exact whether or not they are fused.
    fn check(simd: impl Simd) {
        let numbers = |len: usize| (0..len).map(|at| ((at * at + len) % 11) as f32 - 5.0).collect::<Vec<_>>();
        for (rows, depth, columns) in (1..=49).map(|columns| (columns % 7 * 3 + 1, columns % 5 + 1, columns)) {
            let (left, right, bias) = (numbers(rows * depth), numbers(depth * columns), numbers(columns));
            let element = |at: usize| {
                let terms = (0..depth).map(|k| left[at / columns * depth + k] * right[k * columns + at % columns]);
                bias[at % columns] + terms.sum::<f32>()
            };
            let (mut out, expected): (_, Vec<_>) =
                (vec![f32::NAN; rows * columns], (0..rows * columns).map(element).collect());
            let left = Left { values: &left, row_stride: depth, step: 1 };
            simd.vectorize(Product { left, right: &right, columns, bias: Some(&bias), out: &mut out });
            assert_eq!(out, expected, "{rows} × {depth} × {columns}");
        }
    }

    #[test]
    fn every_instruction_set_gives_the_product() {
        check(pulp::Scalar::new());
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(check);
            pulp::x86::V4::try_new().into_iter().for_each(check);
        }
    }
}
