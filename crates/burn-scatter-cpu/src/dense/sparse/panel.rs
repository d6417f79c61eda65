//! A block of the right factor in the first-level cache, and the loops that take some of its rows.
//!
//! A mask has a bit for each of the panel's rows, which is set where the left factor is not zero.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use crate::cache::Cache;
use crate::dense::matmul::Matrix;
use crate::pool::Block;
use crate::simd::{has_wide_vectors, vectorized};

/// The vectors of a panel's row: enough sums in registers to keep two units of four stages busy.
pub const VECTORS: usize = 8;

/// The size of panels on this processor.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub lanes: usize,
    /// The most rows.
    pub depth: usize,
}

impl Shape {
    /// None on a processor that has no fused multiply-add in vectors, or whose dense product has a matrix unit.
    pub fn get() -> Option<Self> {
        struct Lanes;
        impl pulp::WithSimd for Lanes {
            type Output = usize;
            fn with_simd<S: Simd>(self, _: S) -> usize {
                S::F32_LANES
            }
        }
        let lanes = pulp::Arch::new().dispatch(Lanes);
        let (has_unit, bytes) = (cfg!(feature = "apple-amx"), 64 * VECTORS * lanes * size_of::<f32>());
        let depth = if bytes + bytes / 2 <= Cache::get().first { 64 } else { 32 };
        (lanes > 1 && has_wide_vectors() && !has_unit).then_some(Self { lanes, depth })
    }

    /// The columns of a panel of a matrix that has this many.
    pub fn width(self, columns: usize) -> usize {
        if columns <= VECTORS / 2 * self.lanes { VECTORS / 2 * self.lanes } else { VECTORS * self.lanes }
    }
}

/// Work that is compiled for each instruction set, and for rows of `V` vectors.
pub trait Kernel {
    fn run<S: Simd, const V: usize>(self, simd: S);
}

/// Runs it on panels of this width.
pub fn dispatch(kernel: impl Kernel, width: usize) {
    struct Sized<K>(K, usize);
    impl<K: Kernel> pulp::WithSimd for Sized<K> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            match self.1 / S::F32_LANES {
                _ if const { S::F32_LANES == 1 } => unreachable!("such a processor has no shape"),
                VECTORS => self.0.run::<S, VECTORS>(simd),
                _ => self.0.run::<S, { VECTORS / 2 }>(simd),
            }
        }
    }
    pulp::Arch::new().dispatch(Sized(kernel, width))
}

pub type Row<S, const V: usize> = [<S as Simd>::f32s; V];

/// Floats that start on a cache line, as rows of a panel.
#[inline(always)]
pub fn as_rows<S: Simd, const V: usize>(values: &[f32]) -> &[Row<S, V>] {
    cast_slice(values).as_chunks().0
}

#[inline(always)]
pub fn as_rows_mut<S: Simd, const V: usize>(values: &mut [f32]) -> &mut [Row<S, V>] {
    cast_slice_mut(values).as_chunks_mut().0
}

/// The first of `values`, with zeros after them if they are too few.
#[inline(always)]
pub fn load<S: Simd, const V: usize>(simd: S, values: &[f32]) -> Row<S, V> {
    let (mut row, lanes) = ([simd.splat_f32s(0.0); V], S::F32_LANES);
    for (at, vector) in row.iter_mut().enumerate() {
        *vector = match values.get(at * lanes..(at + 1) * lanes) {
            Some(whole) => bytemuck::pod_read_unaligned(cast_slice(whole)),
            None => simd.partial_load_f32s(values.get(at * lanes..).unwrap_or_default()),
        };
    }
    row
}

/// Writes as much of a row as there is room for.
#[inline(always)]
pub fn store<S: Simd, const V: usize>(simd: S, row: Row<S, V>, out: &mut [f32]) {
    let lanes = S::F32_LANES;
    for (at, vector) in row.into_iter().enumerate() {
        match out.get_mut(at * lanes..(at + 1) * lanes) {
            Some(whole) => whole.copy_from_slice(cast_slice(&[vector])),
            None => simd.partial_store_f32s(out.get_mut(at * lanes..).unwrap_or_default(), vector),
        }
    }
}

#[inline(always)]
pub fn plus<S: Simd, const V: usize>(simd: S, mut a: Row<S, V>, b: Row<S, V>) -> Row<S, V> {
    for at in 0..V {
        a[at] = simd.add_f32s(a[at], b[at]);
    }
    a
}

#[inline(always)]
pub fn is_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}

/// The mask of up to 64 values. NaN is not zero.
#[inline(always)]
pub fn mask(values: &[f32]) -> u64 {
    #[inline(always)]
    fn bits(values: &[f32]) -> u32 {
        values.iter().enumerate().fold(0, |mask, (at, &value)| mask | if value != 0.0 { 1 << at } else { 0 })
    }
    let (halves, rest) = values.as_chunks::<32>();
    match halves {
        [low, high] => u64::from(bits(low)) | u64::from(bits(high)) << 32,
        [low] => u64::from(bits(low)) | u64::from(bits(rest)) << 32,
        _ => bits(rest).into(),
    }
}

/// The mask that skips none of `len` rows, for a panel that is not finite: zero times that must show as NaN.
#[inline(always)]
pub fn full_mask(len: usize) -> u64 {
    u64::MAX >> (u64::BITS as usize - len)
}

/// The positions of a mask's bits, from the lowest.
#[inline(always)]
pub fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let at = (mask != 0).then_some(mask.trailing_zeros() as usize);
            mask &= mask.wrapping_sub(1);
            at
        },
    )
}

/// Adds each row that the mask names, times its factor, with one rounding.
#[inline(always)]
pub fn add_rows<S: Simd, const V: usize>(
    simd: S,
    mut sums: Row<S, V>,
    panel: &[Row<S, V>],
    mask: u64,
    factor: impl Fn(usize) -> f32,
) -> Row<S, V> {
    for at in bits(mask) {
        let (factor, row) = (simd.splat_f32s(factor(at)), &panel[at]);
        for vector in 0..V {
            sums[vector] = simd.mul_add_f32s(factor, row[vector], sums[vector]);
        }
    }
    sums
}

/// A matrix cut into panels.
pub struct Panels {
    block: Block,
    pub rows: usize,
    pub columns: usize,
    /// The most rows of a panel, and its columns.
    pub depth: usize,
    pub width: usize,
}

impl Panels {
    /// None if a value is not finite.
    pub fn new(shape: Shape, matrix: Matrix, [rows, columns]: [usize; 2]) -> Option<Self> {
        if !vectorized!(is_finite(matrix.values)) {
            return None;
        }
        let (width, [down, across]) = (shape.width(columns), matrix.strides);
        let mut block = Block::zeroed(rows * columns.next_multiple_of(width) * size_of::<f32>());
        for (first, strip) in (0..).step_by(width).zip(cast_slice_mut::<_, f32>(&mut block).chunks_mut(rows * width)) {
            let len = width.min(columns - first);
            for (row, out) in strip.chunks_exact_mut(width).enumerate() {
                let (values, out) = (&matrix.values[row * down + first * across..], &mut out[..len]);
                match across {
                    1 => out.copy_from_slice(&values[..len]),
                    _ => out.iter_mut().zip(values.iter().step_by(across)).for_each(|(out, &value)| *out = value),
                }
            }
        }
        Some(Self { block, rows, columns, depth: shape.depth, width })
    }

    /// The columns that panels span, each with its panels from the top.
    #[inline(always)]
    pub fn strips<S: Simd, const V: usize>(&self) -> impl Iterator<Item = (Range<usize>, &[Row<S, V>])> {
        let columns = (0..).step_by(self.width).map(|first| first..self.columns.min(first + self.width));
        columns.zip(as_rows::<S, V>(cast_slice(&self.block)).chunks(self.rows))
    }

    /// The masks of a left factor: those of all its rows for the first panel of a strip, then for the next.
    #[inline(always)]
    pub fn masks(&self, x: &[f32]) -> Vec<u64> {
        let rows = x.len() / self.rows;
        let mut masks = vec![0; rows * self.rows.div_ceil(self.depth)];
        for (at, row) in x.chunks_exact(self.rows).enumerate() {
            for (panel, values) in row.chunks(self.depth).enumerate() {
                masks[panel * rows + at] = mask(values);
            }
        }
        masks
    }
}
