//! Operations on one labelled element in each row.

use burn_scatter_core::{INVALID_LABEL, MASKED_LABEL};

use crate::index::bounds;
use crate::prelude::*;

/// WGSL refuses a constant NaN, so its bits are an argument.
const NAN_BITS: u32 = f32::NAN.to_bits();

/// Turns labels of any integer type into classes, masked labels and invalid ones.
pub fn normalize_labels(labels: &CubeTensor, classes: usize, out: &CubeTensor) {
    let [low, high] = bounds(labels, 0, classes);
    let rows = len(out);
    normalize_kernel::launch(
        &out.client,
        cube_count(out, rows),
        cube_dim(),
        buffer(labels),
        buffer(out),
        rows,
        low,
        high,
        element(labels),
    );
}

#[cube(launch)]
fn normalize_kernel<I: Int>(
    labels: &[I],
    out: &mut [i32],
    rows: usize,
    low: InputScalar,
    high: InputScalar,
    #[define(I)] _type: ElemType,
) {
    if ABSOLUTE_POS < rows {
        let label = labels[ABSOLUTE_POS];
        let is_class = label >= low.get::<I>() && label <= high.get::<I>();
        let unmasked = select(is_class, i32::cast_from(label), INVALID_LABEL);
        // In a narrow unsigned type, all bits set can be the number of a class too.
        out[ABSOLUTE_POS] = select(!label == I::from_int(0), MASKED_LABEL, unmasked);
    }
}

/// Subtracts 1 from the labelled element of each row of `x`.
pub fn update_in_rows(x: &CubeTensor, labels: &CubeTensor) {
    write_rows(x, labels, None);
}

/// Fills `out` with zeros, and each of `values` at the label of its row.
pub fn place_in_rows(values: &CubeTensor, labels: &CubeTensor, out: &CubeTensor) {
    write_rows(out, labels, Some(values));
}

fn write_rows(out: &CubeTensor, labels: &CubeTensor, values: Option<&CubeTensor>) {
    write_kernel::launch(
        &out.client,
        cube_count(out, len(out)),
        cube_dim(),
        buffer(labels),
        optional(values, out),
        buffer(out),
        len(labels),
        len(out) / len(labels),
        NAN_BITS,
        values.is_some(),
        element_and_number(out),
    );
}

#[cube(launch)]
fn write_kernel<T: Numeric, A: Numeric>(
    labels: &[i32],
    values: &[T],
    out: &mut [T],
    rows: usize,
    classes: usize,
    nan_bits: u32,
    #[comptime] places: bool,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let row = ABSOLUTE_POS / classes;
    if row < rows {
        let label = labels[row];
        if label == INVALID_LABEL {
            out[ABSOLUTE_POS] = T::cast_from(f32::reinterpret(nan_bits));
        } else if places {
            out[ABSOLUTE_POS] = select(label == (ABSOLUTE_POS % classes) as i32, values[row], T::from_int(0));
        } else if label == (ABSOLUTE_POS % classes) as i32 {
            out[ABSOLUTE_POS] = T::cast_from(A::cast_from(out[ABSOLUTE_POS]) - A::from_int(1));
        }
    }
}

/// Reads the labelled element of each row of `x`.
pub fn select_from_rows(x: &CubeTensor, labels: &CubeTensor, out: &CubeTensor) {
    let rows = len(out);
    select_kernel::launch(
        &out.client,
        cube_count(out, rows),
        cube_dim(),
        input(x, 1),
        buffer(labels),
        buffer(out),
        rows,
        len(x) / rows,
        NAN_BITS,
        element(out),
    );
}

#[cube(launch)]
fn select_kernel<T: Numeric>(
    x: &Input<T>,
    labels: &[i32],
    out: &mut [T],
    rows: usize,
    classes: usize,
    nan_bits: u32,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < rows {
        let label = labels[ABSOLUTE_POS];
        if label >= 0 {
            out[ABSOLUTE_POS] = x.at(ABSOLUTE_POS * classes + label as usize);
        } else {
            out[ABSOLUTE_POS] = T::cast_from(f32::reinterpret(select(label == MASKED_LABEL, 0u32, nan_bits)));
        }
    }
}
