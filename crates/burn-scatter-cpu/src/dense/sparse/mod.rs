//! Products that skip zeros, which a ReLU and dropout leave in three quarters of a hidden layer.
//!
//! Each is chosen from the share of zeros in a sample of rows. The costs that decide are counts of vector
//! multiply-adds, with constants for the work around them.
//!
//! At a width of 256 with AVX-512, skipping pays from about a third of zeros. From about two thirds, it also pays to
//! compute the input's gradient only where a ReLU's output is not zero.
//!
//! A bit mask marks the non-zero values, and each of them adds one row of a panel to sums in registers. Skipping
//! changes no bit of the forward product. It changes a gradient's last digits, and whether it is chosen depends on the
//! processor.

mod forward;
mod gated;
mod panel;
mod transposed;

pub use forward::multiply;
pub use gated::multiply_gated;
use panel::VECTORS;
pub use panel::{Panels, Shape};
pub use transposed::multiply_transposed;

use crate::simd::vectorized;

/// With fewer rows, cutting the weight into panels takes longer than skipping saves.
const LEAST_ROWS: usize = 256;

/// The cost of a dense multiply-add, with its part of the packing.
const DENSE: f64 = 1.4;

/// The cost of starting and ending the loop over one mask.
const PER_MASK: f64 = 110.0;

/// The cost of one row of a panel, where it is added to sums, and where it gives a dot product.
const PER_ROW: f64 = 1.75 * VECTORS as f64;
const PER_DOT: f64 = 3.0 * VECTORS as f64;

/// The panels with which `x · weight`, or `xᵀ · upstream`, is faster than as a dense product.
pub fn skipping_shape(x: &[f32], [inputs, outputs]: [usize; 2]) -> Option<Shape> {
    Shape::get().filter(|&shape| share_of_dense(shape, x, [inputs, outputs], PER_ROW) < 1.0)
}

/// The panels with which `upstream · weightᵀ` is fastest to compute only where `x` is not zero.
pub fn gating_shape(x: &[f32], upstream: &[f32], [inputs, outputs]: [usize; 2]) -> Option<Shape> {
    let otherwise = |shape| share_of_dense(shape, upstream, [outputs, inputs], PER_ROW).min(1.0);
    Shape::get().filter(|&shape| share_of_dense(shape, x, [inputs, outputs], PER_DOT) < otherwise(shape))
}

/// The time of a product that skips the zeros of `x`, over that of the dense one.
fn share_of_dense(shape: Shape, x: &[f32], [inputs, outputs]: [usize; 2], per_value: f64) -> f64 {
    const SAMPLED_ROWS: usize = 32;
    let rows = x.len() / inputs;
    let (strips, dense) = (outputs.div_ceil(shape.width(outputs)), inputs * outputs.div_ceil(shape.lanes));
    let share = |values: f64| {
        strips as f64 * (inputs.div_ceil(shape.depth) as f64 * PER_MASK + values * per_value) / (dense as f64 * DENSE)
    };
    if rows < LEAST_ROWS || share(0.0) >= 1.0 {
        return f64::INFINITY;
    }
    // Steps of the golden ratio fall in with no period of the rows.
    let sampled = (0..SAMPLED_ROWS).map(|at| ((at as f64 * 0.618_033_988_75).fract() * rows as f64) as usize);
    let count = |row: usize| vectorized!(x[row * inputs..][..inputs].iter().filter(|&&value| value != 0.0).count());
    share(sampled.map(count).sum::<usize>() as f64 / SAMPLED_ROWS as f64)
}

#[cfg(test)]
mod tests;
