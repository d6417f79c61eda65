//! Copies slots out to rows: `index_select`, and the gradients of the reductions.

use burn_scatter_core::{Axis, Gate, Geometry};

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Mode {
    Copy,
    Scaled,
    Equal,
    Winner,
}

/// Fills row `r` of `out` from row `slots[r]` of `table`.
pub fn spread(
    geometry: Geometry,
    table: &CubeTensor,
    slots: &CubeTensor,
    gate: Gate<&CubeTensor, &CubeTensor>,
    out: &CubeTensor,
) {
    let any_axis = Axis { len: 1, stride: 1 };
    let (mode, scale, [src, extrema], winners, axis) = match gate {
        Gate::Scaled(1.0) => (Mode::Copy, 1.0, [None, None], None, any_axis),
        Gate::Scaled(scale) => (Mode::Scaled, scale, [None, None], None, any_axis),
        Gate::Equal { src, extrema } => (Mode::Equal, 1.0, [Some(src), Some(extrema)], None, any_axis),
        Gate::Winner(winners, axis) => (Mode::Winner, 1.0, [None, None], Some(winners), axis),
    };
    let vector = vector_size(geometry.width);
    spread_kernel::launch(
        &out.client,
        cube_count(out, len(out) / vector),
        cube_dim(),
        vector,
        input(table, vector),
        buffer(slots),
        optional_input(src, out, vector),
        optional_input(extrema, out, vector),
        optional(winners, out),
        buffer(out),
        geometry.planes,
        geometry.rows,
        geometry.slots,
        geometry.width / vector,
        axis.len,
        axis.stride,
        factor(out, scale),
        mode,
        element_and_number(out),
    );
}

#[cube(launch)]
fn spread_kernel<T: Numeric, A: Numeric, N: Size>(
    table: &Input<Vector<T, N>>,
    slots: &[u32],
    src: &Input<Vector<T, N>>,
    extrema: &Input<Vector<T, N>>,
    winners: &[Vector<u32, N>],
    out: &mut [Vector<T, N>],
    planes: usize,
    rows: usize,
    table_rows: usize,
    width: usize,
    axis_len: u32,
    axis_stride: u32,
    scale: InputScalar,
    #[comptime] mode: Mode,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let row = ABSOLUTE_POS / width % rows;
    let plane = ABSOLUTE_POS / width / rows;
    if plane < planes {
        let at = (plane * table_rows + slots[row] as usize) * width + ABSOLUTE_POS % width;
        let mut value = table.at(at);
        let zero = Vector::<T, N>::cast_from(0u32);
        if comptime!(mode == Mode::Scaled) {
            value = Vector::cast_from(Vector::<A, N>::cast_from(value) * Vector::new(scale.get::<A>()));
        } else if comptime!(mode == Mode::Equal) {
            value = select_many(src.at(ABSOLUTE_POS).equal(&extrema.at(at)), value, zero);
        } else if comptime!(mode == Mode::Winner) {
            let position = Vector::<u32, N>::new(row as u32 / axis_stride % axis_len);
            value = select_many(winners[at].equal(&position), value, zero);
        }
        out[ABSOLUTE_POS] = value;
    }
}

/// Divides each element of a gradient by the number of elements that share it, where it has any.
pub fn share(gradient: &CubeTensor, counts: &CubeTensor, out: &CubeTensor) {
    let vector = vector_size(len(out));
    let threads = len(out) / vector;
    share_kernel::launch(
        &out.client,
        cube_count(out, threads),
        cube_dim(),
        vector,
        input(gradient, vector),
        buffer(counts),
        buffer(out),
        threads,
        element(out),
    );
}

#[cube(launch)]
fn share_kernel<T: Numeric, N: Size>(
    gradient: &Input<Vector<T, N>>,
    counts: &[Vector<u32, N>],
    out: &mut [Vector<T, N>],
    threads: usize,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        let one = Vector::<u32, N>::new(1u32);
        let count = counts[ABSOLUTE_POS];
        out[ABSOLUTE_POS] =
            gradient.at(ABSOLUTE_POS) / Vector::cast_from(select_many(count.less_than(&one), one, count));
    }
}

/// Divides each receiver's rows by its number of edges, where it has any.
pub fn divide_by_degree(x: &CubeTensor, offsets: &CubeTensor, out: &CubeTensor) {
    let width = len(out) / (len(offsets) - 1);
    let vector = vector_size(width);
    let threads = len(out) / vector;
    degree_kernel::launch(
        &out.client,
        cube_count(out, threads),
        cube_dim(),
        vector,
        input(x, vector),
        buffer(offsets),
        buffer(out),
        threads,
        width / vector,
        element(out),
    );
}

#[cube(launch)]
fn degree_kernel<T: Numeric, N: Size>(
    x: &Input<Vector<T, N>>,
    offsets: &[u32],
    out: &mut [Vector<T, N>],
    threads: usize,
    width: usize,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        let receiver = ABSOLUTE_POS / width;
        let degree = offsets[receiver + 1] - offsets[receiver];
        out[ABSOLUTE_POS] = x.at(ABSOLUTE_POS) / Vector::cast_from(degree.max(1));
    }
}
