//! The gradient of a product, from the products before and after each element. It divides by
//! nothing, so zeros and underflow do no harm.
//!
//! Unlike the reductions, this kernel does not split a hub among threads.

use burn_scatter_core::{Gate, Geometry};

use crate::number::Number;
use crate::values::{Values, ValuesMut, with_type};
use crate::{Sorted, parallel};

/// Gives each element of `src` its slot's `upstream` times the other elements of the slot.
pub fn product_gradient(geometry: Geometry, src: Values, upstream: Values, sorted: Sorted, out: ValuesMut) {
    if out.bytes.is_empty() {
        return;
    }
    let mut positions = vec![0; geometry.rows];
    for (position, &row) in (0..).zip(sorted.order) {
        positions[row as usize] = position;
    }
    with_type!(wide_float T = src.dtype => {
        let in_order = sorted_gradient::<T>(geometry, src.cast(), upstream.cast(), sorted);
        let table = Values { dtype: src.dtype, bytes: bytemuck::cast_slice(&in_order) };
        let unsort = Geometry { slots: geometry.rows, ..geometry };
        crate::spread(unsort, table, &positions, Gate::Scaled(1.0), out.into())
    })
}

/// The gradient with its rows in sorted order, where every slot owns a run of them.
fn sorted_gradient<T: Number>(geometry: Geometry, src: &[T], upstream: &[T], sorted: Sorted) -> Vec<T> {
    let Geometry { rows, slots, width, .. } = geometry;
    let mut gradient = vec![T::ZERO; src.len()];
    let rows_of = |slot: usize| &sorted.order[sorted.offsets[slot] as usize..sorted.offsets[slot + 1] as usize];
    let batch = parallel::TASK_WORK.div_ceil((rows / slots + 1) * width);

    let mut rest = gradient.as_mut_slice();
    let tasks = parallel::slot_runs(geometry, batch).map(|(plane, batch)| {
        let len = (sorted.offsets[batch.end] - sorted.offsets[batch.start]) as usize * width;
        (plane, batch, rest.split_off_mut(..len).expect("offsets end at the last row"))
    });
    parallel::for_each(tasks, src.len(), &|(plane, batch, mut out)| {
        let row = |row: u32| &src[(plane * rows + row as usize) * width..][..width];
        let mut running = vec![T::ONE; width];
        for slot in batch {
            let members = rows_of(slot);
            let out = out.split_off_mut(..members.len() * width).expect("offsets ascend");
            running.fill(T::ONE);
            for (out, &member) in out.chunks_exact_mut(width).zip(members) {
                out.copy_from_slice(&running);
                multiply(&mut running, row(member));
            }
            running.copy_from_slice(&upstream[(plane * slots + slot) * width..][..width]);
            for (out, &member) in out.chunks_exact_mut(width).zip(members).rev() {
                multiply(out, &running);
                multiply(&mut running, row(member));
            }
        }
    });
    gradient
}

fn multiply<T: Number>(values: &mut [T], factors: &[T]) {
    for (value, &factor) in values.iter_mut().zip(factors) {
        *value = value.times(factor);
    }
}
