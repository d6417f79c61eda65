//! The kernels of the reductions.

use super::reducer::{NO_ROW, Reducer, combine, start};
use super::terms::{States, Terms, fold, place};
use crate::prelude::*;
use crate::tree::Pass;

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
pub fn build_nodes<T: Numeric, A: Numeric, N: Size>(
    pass: &Pass,
    terms: &Terms<T, N>,
    nodes: &mut [A],
    node_aux: &mut [u32],
    #[define(T, A)] _types: [ElemType; 2],
) {
    let mut states = States::<A>::new::<N>(pass, comptime!(terms.reducer));
    let own_slot = pass.own_slot();
    for stage in 0..pass.stages() {
        let task = pass.task(own_slot, stage);
        if task.is_live {
            let (value, aux) = fold::<T, A, N>(pass, terms, &states, &*nodes, &*node_aux, &task, task.from, task.to);
            states.values.set_vector::<N>(nodes, &task, 0usize, value);
            if comptime!(terms.reducer.keeps_aux()) {
                states.aux.set_vector::<N>(node_aux, &task, 0usize, aux);
            }
        }
        sync_cube();
    }
}

#[cube(launch)]
pub fn reduce_slots<T: Numeric, A: Numeric, N: Size>(
    pass: &Pass,
    terms: &Terms<T, N>,
    nodes: &[A],
    node_aux: &[u32],
    out: &mut [Vector<T, N>],
    aux_values: &mut [Vector<u32, N>],
    finish: &Finish,
    scale: InputScalar,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let reducer = comptime!(terms.reducer);
    let task = pass.slot_task(pass.number());
    if !task.is_live {
        terminate!();
    }
    let at = place(task.slot, task.column, pass.slots, terms.width);
    let has_rows = task.from < task.to;
    let count = terms.count(pass, task.slot);
    let states = States::<A>::new::<N>(pass, reducer);
    let (folded, folded_aux) = fold::<T, A, N>(pass, terms, &states, nodes, node_aux, &task, task.from, task.to);
    let mut value = folded;
    let mut aux = folded_aux;

    if has_rows {
        if comptime!(reducer == Reducer::Sum) {
            value *= Vector::new(scale.get::<A>());
        }
        if terms.included == 1 {
            let (base, base_aux) = start::<A, N>(Vector::cast_from(out[at]), NO_ROW, count, reducer);
            let (joined, joined_aux) = combine::<A, N>(base, base_aux, value, aux, count, reducer);
            value = joined;
            aux = joined_aux;
        }
        if finish.divides == 1 {
            value /= Vector::cast_from(count);
        }
    }
    if has_rows || finish.has_base == 0 {
        out[at] = Vector::cast_from(value);
    }

    if finish.stores_aux == 1 {
        let count = Vector::<u32, N>::cast_from(count);
        if comptime!(reducer.keeps_row()) {
            let len = Vector::<u32, N>::new(finish.axis_len);
            aux_values[at] = select(has_rows, aux / Vector::new(finish.axis_stride) % len, len);
        } else if comptime!(matches!(reducer, Reducer::Extremum { .. })) {
            aux_values[at] = select(has_rows, aux, count);
        } else {
            aux_values[at] = count;
        }
    }
}

/// Multiplies the slot's gradient by the elements before and after each one.
#[cube(launch)]
pub fn product_of_others<T: Numeric, N: Size>(
    pass: &Pass,
    terms: &Terms<T, N>,
    nodes: &[T],
    node_aux: &[u32],
    upstream: &Input<Vector<T, N>>,
    out: &mut [Vector<T, N>],
    #[define(T)] _type: ElemType,
) {
    let position = pass.number();
    let task = pass.slot_task(pass.slot_at(position));
    if task.is_live {
        let states = States::<T>::new::<N>(pass, comptime!(terms.reducer));
        let (before, _) = fold::<T, T, N>(pass, terms, &states, nodes, node_aux, &task, task.from, position);
        let (after, _) = fold::<T, T, N>(pass, terms, &states, nodes, node_aux, &task, position + 1, task.to);
        let gradient = upstream.at(place(task.slot, task.column, pass.slots, terms.width));
        out[place(pass.neighbors.at(position) as usize, task.column, terms.rows, terms.width)] =
            before * (after * gradient);
    }
}
