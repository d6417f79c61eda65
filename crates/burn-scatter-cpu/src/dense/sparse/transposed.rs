//! `xᵀ · upstream`, in which the panels are rows of `upstream`, and the masks columns of `x`.

use bytemuck::cast_slice_mut;
use pulp::Simd;

use super::panel::{Kernel, Shape, add_rows, as_rows_mut, dispatch, full_mask, is_finite, load, plus, store};
use crate::pool::Block;
use crate::simd::prefetch;

/// The columns of `x` that are copied side by side: a cache line. In `x` itself, a column's values share few of the
/// cache's sets.
const TILE: usize = 16;

/// The rows whose terms are added one after another, before their sum joins that of the rows before.
const CHAIN: usize = 2048;

/// Fills `out` with some rows of the product. `x` starts at the first of their columns, and its rows are `stride` apart.
pub fn multiply_transposed(
    shape: Shape,
    (x, stride): (&[f32], usize),
    upstream: &[f32],
    out: &mut [f32],
    outputs: usize,
) {
    out.fill(0.0);
    for (first, upstream) in (0..).step_by(CHAIN).zip(upstream.chunks(CHAIN * outputs)) {
        let product = Product { x: &x[first * stride..], stride, upstream, out, outputs, depth: shape.depth };
        dispatch(product, shape.width(outputs))
    }
}

struct Product<'a> {
    x: &'a [f32],
    stride: usize,
    upstream: &'a [f32],
    out: &'a mut [f32],
    outputs: usize,
    depth: usize,
}

impl Kernel for Product<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) {
        let Self { x, stride, upstream, out, outputs, depth } = self;
        let (inputs, width) = (out.len() / outputs, V * S::F32_LANES);
        let strips = || (0..outputs).step_by(width).map(|first| first..outputs.min(first + width));
        let mut block = Block::zeroed((inputs * outputs.div_ceil(width) + depth) * width * size_of::<f32>());
        let (panel, held) = cast_slice_mut::<_, f32>(&mut block).split_at_mut(depth * width);
        let held = as_rows_mut::<S, V>(held);
        let mut tiles = vec![Tile { values: [[0.0; TILE]; 64], masks: [0; TILE] }; inputs.div_ceil(TILE)];
        for (first, rows) in (0..).step_by(depth).zip(upstream.chunks(depth * outputs)) {
            let count = rows.len() / outputs;
            fill(&mut tiles, (&x[first * stride..], stride), [count, inputs]);
            // The next rows come from main memory while these are multiplied.
            let mut next = (0..).step_by(4 * TILE);
            for (columns, held) in strips().zip(held.chunks_exact_mut(inputs)) {
                for (packed, row) in as_rows_mut::<S, V>(panel).iter_mut().zip(rows.chunks_exact(outputs)) {
                    *packed = load(simd, &row[columns.clone()]);
                }
                let least = if is_finite(&panel[..count * width]) { 0 } else { full_mask(count) };
                let panel = &*as_rows_mut::<S, V>(panel);
                for (tile, held) in tiles.iter().zip(held.chunks_mut(TILE)) {
                    for (column, (held, &mask)) in held.iter_mut().zip(&tile.masks).enumerate() {
                        if let Some(at) = next.next().filter(|&at| at < depth * outputs.max(stride)) {
                            prefetch(rows, depth * outputs + at.min(depth * outputs), 3 * TILE + 1);
                            prefetch(x, (first + depth) * stride + at.min(depth * stride), 3 * TILE + 1);
                        }
                        *held = add_rows(
                            simd,
                            *held,
                            panel,
                            mask | least,
                            #[inline(always)]
                            |at| tile.values[at][column],
                        );
                    }
                }
            }
        }
        for (columns, held) in strips().zip(held.chunks_exact(inputs)) {
            for (out, &sums) in out.chunks_exact_mut(outputs).zip(held) {
                let out = &mut out[columns.clone()];
                store(simd, plus(simd, load(simd, out), sums), out);
            }
        }
    }
}

#[derive(Clone)]
#[repr(align(64))]
struct Tile {
    values: [[f32; TILE]; 64],
    masks: [u64; TILE],
}

#[inline(always)]
fn fill(tiles: &mut [Tile], (x, stride): (&[f32], usize), [rows, columns]: [usize; 2]) {
    for (first, tile) in (0..).step_by(TILE).zip(tiles) {
        let (len, mut masks) = (TILE.min(columns - first), [0; TILE]);
        for (row, values) in tile.values[..rows].iter_mut().enumerate() {
            let from = &x[row * stride + first..];
            match from.first_chunk() {
                Some(whole) => *values = *whole,
                None => values[..len].copy_from_slice(&from[..len]),
            }
            for column in 0..TILE {
                masks[column] |= if values[column] != 0.0 { 1 << row } else { 0 };
            }
        }
        tile.masks = masks;
    }
}
