//! The gradient of the edges' rows. A thread has one vector of it.

use super::operands::{Keys, Operands, resized};
use crate::prelude::*;

/// The `factors` are the gradients of the scores, and the kept weights.
pub fn list(operands: &Operands, factors: &[View; 2], ends: [&CubeTensor; 2], out: &CubeTensor) {
    let threads = len(out) / operands.vectors[0];
    let ([senders, receivers], [slopes, weights]) =
        (View::group(ends.map(Some), ends[0], 1, 0), factors.each_ref().map(View::input));
    list_at_edges::launch(
        &out.client,
        cube_count(out, threads),
        cube_dim(),
        operands.vectors[0],
        operands.vectors[1],
        senders.input(),
        receivers.input(),
        operands.keys(),
        operands.values[0].input(),
        operands.values[1].input(),
        slopes,
        weights,
        buffer(out),
        threads,
        element(out),
    );
}

#[cube(launch)]
fn list_at_edges<T: Numeric, K: Size, V: Size>(
    senders: &Input<u32>,
    receivers: &Input<u32>,
    keys: &Keys<T, K>,
    upstream: &Input<Vector<T, V>>,
    second_upstream: &Input<Vector<T, V>>,
    slopes: &Input<T>,
    weights: &Input<T>,
    out: &mut [Vector<T, K>],
    threads: usize,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS >= threads {
        terminate!();
    }
    let mut sum = Vector::<T, K>::cast_from(0u32);
    if comptime!(keys.form.shares_edge) {
        let edge = ABSOLUTE_POS / keys.shared_width;
        let first = receivers.at(edge) as usize * keys.heads * keys.shared_width + ABSOLUTE_POS % keys.shared_width;
        for head in 0..keys.heads {
            let at = first + head * keys.shared_width;
            sum += keys.table.at(at) * Vector::new(slopes.at(edge * keys.heads + head))
                + resized::<T, V, K>(second_upstream.at(at)) * Vector::new(weights.at(edge * keys.heads + head));
        }
    } else {
        let row = ABSOLUTE_POS / keys.width;
        let (edge, head, column) = (row / keys.heads, row % keys.heads, ABSOLUTE_POS % keys.width);
        let at = keys.place(receivers.at(edge) as usize, head, column);
        if comptime!(keys.form.is_dot) {
            sum = keys.query.at(at) * Vector::new(slopes.at(row))
                + resized::<T, V, K>(upstream.at(at)) * Vector::new(weights.at(row));
        } else {
            let key = keys.key.at(keys.place(senders.at(edge) as usize, head, column));
            let z = keys.joined(key, edge, head, column) + keys.query.at(at);
            sum = keys.leak(keys.vector(head, column), z) * Vector::new(slopes.at(row));
        }
    }
    out[ABSOLUTE_POS] = sum;
}
