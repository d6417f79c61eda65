//! The kernels that read the tree: one thread for each vector of the output.

use cubecl::prelude::*;

use super::reducer::{NO_ROW, Reducer, combine, start};
use super::tree::{Terms, fold};

/// What becomes of a reduced slot. These are run-time flags, 0 or 1, since each combination
/// that is fixed at compile time would be a shader of its own.
#[derive(CubeLaunch, CubeType)]
pub struct Finish {
    pub has_base: u32,
    pub divides: u32,
    pub stores_aux: u32,
    /// The length and the stride, in rows, of the dim along which winners are counted.
    pub axis_len: u32,
    pub axis_stride: u32,
}

#[cube(launch)]
pub fn reduce_slots<T: Numeric, A: Numeric, N: Size>(
    terms: &Terms<T, N>,
    nodes: &[Vector<A, N>],
    node_aux: &[Vector<u32, N>],
    out: &mut [Vector<T, N>],
    aux_values: &mut [Vector<u32, N>],
    levels: usize,
    finish: &Finish,
    scale: InputScalar,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let reducer = comptime!(terms.reducer);
    let column = ABSOLUTE_POS % terms.width;
    let slot = ABSOLUTE_POS / terms.width % terms.slots;
    let plane = ABSOLUTE_POS / terms.width / terms.slots;
    if plane >= terms.planes {
        terminate!();
    }
    let from = terms.first(slot);
    let to = terms.first(slot + 1);
    let count = terms.count(slot);
    let (folded, folded_aux) = fold::<T, A, N>(terms, nodes, node_aux, levels, plane, slot, column, from, to);
    let mut value = folded;
    let mut aux = folded_aux;

    if from < to {
        if comptime!(reducer == Reducer::Sum) {
            value *= Vector::new(scale.get::<A>());
        }
        if terms.included == 1 {
            let (base, base_aux) = start::<A, N>(Vector::cast_from(out[ABSOLUTE_POS]), NO_ROW, count, reducer);
            let (joined, joined_aux) = combine::<A, N>(base, base_aux, value, aux, count, reducer);
            value = joined;
            aux = joined_aux;
        }
        if finish.divides == 1 {
            value /= Vector::cast_from(count);
        }
    }
    if from < to || finish.has_base == 0 {
        out[ABSOLUTE_POS] = Vector::cast_from(value);
    }

    if finish.stores_aux == 1 {
        let count = Vector::<u32, N>::cast_from(count);
        if comptime!(reducer.keeps_row()) {
            let len = Vector::<u32, N>::new(finish.axis_len);
            aux_values[ABSOLUTE_POS] = select(from < to, aux / Vector::new(finish.axis_stride) % len, len);
        } else if comptime!(matches!(reducer, Reducer::Extremum { .. })) {
            aux_values[ABSOLUTE_POS] = select(from < to, aux, count);
        } else {
            aux_values[ABSOLUTE_POS] = count;
        }
    }
}

/// Multiplies the slot's gradient by the elements before and after each one.
#[cube(launch)]
pub fn product_of_others<T: Numeric, N: Size>(
    terms: &Terms<T, N>,
    nodes: &[Vector<T, N>],
    node_aux: &[Vector<u32, N>],
    upstream: &[Vector<T, N>],
    out: &mut [Vector<T, N>],
    levels: usize,
    #[define(T)] _type: ElemType,
) {
    let column = ABSOLUTE_POS % terms.width;
    let position = ABSOLUTE_POS / terms.width % terms.rows;
    let plane = ABSOLUTE_POS / terms.width / terms.rows;
    if plane < terms.planes {
        let slot = terms.slot_at(position);
        let from = terms.first(slot);
        let to = terms.first(slot + 1);
        let (before, _) = fold::<T, T, N>(terms, nodes, node_aux, levels, plane, slot, column, from, position);
        let (after, _) = fold::<T, T, N>(terms, nodes, node_aux, levels, plane, slot, column, position + 1, to);
        let gradient = upstream[(plane * terms.slots + slot) * terms.width + column];
        out[(plane * terms.rows + terms.neighbors[position] as usize) * terms.width + column] =
            before * (after * gradient);
    }
}
