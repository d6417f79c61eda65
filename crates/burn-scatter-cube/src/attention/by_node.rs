//! The two gradients that one end of the edges gets, in one visit of its edges.
//!
//! A receiver gets those of its query and of the table, and a sender those of its key and its value. A thread has the
//! same column of a head in both, where they are that wide.

use super::operands::{Keys, Operands, resized};
use crate::nodes::Nodes;
use crate::prelude::*;
use crate::tree::{Csr, Pass, RUN, Tree};

/// The `factors` are the gradients of the scores, and the kept weights.
pub fn sum(operands: &Operands, factors: &[View; 2], (by_sender, edges): (bool, Csr), outs: [&CubeTensor; 2]) {
    let (heads, like) = (operands.attention.heads, outs[0]);
    let vectors = [operands.vectors[0], operands.vectors[usize::from(by_sender)]];
    let second_width = outs[1].meta.shape()[2] / vectors[1];
    let (columns, size) = (operands.widths[0].max(second_width), vectors[0] + vectors[1]);
    let tree = Tree::new(edges, heads * columns, size * like.dtype.size());
    let scratch = tree.scratch(size, like.dtype);
    tree.run(tree.slots, |pass, grid| {
        let [slopes, weights] = factors.each_ref().map(View::input);
        sum_at_nodes::launch(
            &like.client,
            grid,
            cube_dim(),
            vectors[0],
            vectors[1],
            pass,
            operands.keys(),
            operands.values[0].input(),
            slopes,
            weights,
            buffer(&scratch),
            buffer(outs[0]),
            buffer(outs[1]),
            columns,
            second_width,
            by_sender,
            element(like),
        );
    });
}

#[allow(unused_assignments, reason = "a branch of a kernel cannot yield a tuple")]
#[cube(launch)]
fn sum_at_nodes<T: Numeric, K: Size, S: Size>(
    pass: &Pass,
    keys: &Keys<T, K>,
    upstream: &Input<Vector<T, S>>,
    slopes: &Input<T>,
    weights: &Input<T>,
    scratch: &mut [T],
    first_out: &mut [Vector<T, K>],
    second_out: &mut [Vector<T, S>],
    columns: usize,
    second_width: usize,
    #[comptime] by_sender: bool,
    #[define(T)] _type: ElemType,
) {
    let (first_size, second_size) = (K::value().comptime(), S::value().comptime());
    let form = comptime!(keys.form);
    let mut nodes = Nodes::<T>::new(pass, comptime!(first_size + second_size));
    let own_slot = pass.own_slot();
    for stage in 0..pass.stages() {
        let task = pass.task(own_slot, stage);
        let head = task.column / columns;
        // Past the width of one sum, a thread repeats its last column and does not store it.
        let column = (task.column % columns).min(keys.width - 1);
        let second_column = (task.column % columns).min(second_width.max(1) - 1);

        // What an additive score needs of this node is the same for all its edges.
        let mut own = Vector::<T, K>::cast_from(0u32);
        let mut vector = own;
        if comptime!(!form.is_dot) {
            let at = keys.place(task.slot, head, column);
            own = if by_sender { keys.key.at(at) } else { keys.query.at(at) };
            vector = keys.vector(head, column);
        }

        let mut first = Vector::<T, K>::cast_from(0u32);
        let mut second = Vector::<T, S>::cast_from(0u32);
        let mut first_run = first;
        let mut second_run = second;
        let mut steps = 0usize;
        let mut position = task.from;
        while position < task.to {
            let (len, node) = pass.longest_run(&task, position, task.to);
            if len == 1 {
                let other = pass.neighbors.at(position) as usize;
                let edge = pass.order.at(position) as usize;
                let slope = Vector::<T, K>::new(slopes.at(edge * keys.heads + head));
                let at = keys.place(other, head, column);
                if by_sender {
                    let mut term = keys.query.at(at);
                    if comptime!(!form.is_dot) {
                        term = keys.leak(vector, keys.joined(own, edge, head, column) + term);
                    }
                    first_run += term * slope;
                    second_run += upstream.at((other * keys.heads + head) * second_width + second_column)
                        * Vector::new(weights.at(edge * keys.heads + head));
                } else if comptime!(form.is_dot) {
                    first_run += keys.joined(keys.key.at(at), edge, head, column) * slope;
                    if comptime!(form.shares_edge) {
                        second_run += resized::<T, K, S>(keys.edge.at(edge * second_width + second_column) * slope);
                    }
                } else {
                    let z = keys.joined(keys.key.at(at), edge, head, column) + own;
                    first_run += keys.leak(vector, z) * slope;
                    second_run += resized::<T, K, S>(keys.leak(z, z) * slope);
                }
            } else {
                first_run += nodes.vector::<K>(&*scratch, &task, node, 0usize);
                second_run += nodes.vector::<S>(&*scratch, &task, node, first_size);
            }
            position += len;
            steps += 1;
            if steps.is_multiple_of(RUN) || position == task.to {
                first += first_run;
                second += second_run;
                first_run = Vector::cast_from(0u32);
                second_run = Vector::cast_from(0u32);
            }
        }

        if comptime!(pass.builds) {
            if task.is_live {
                nodes.set_vector::<K>(scratch, &task, 0usize, first);
                nodes.set_vector::<S>(scratch, &task, first_size, second);
            }
            sync_cube();
        } else if task.is_live {
            if task.column % columns < keys.width {
                first_out[keys.place(task.slot, head, column)] = first;
            }
            if task.column % columns < second_width {
                second_out[(task.slot * keys.heads + head) * second_width + second_column] = second;
            }
        }
    }
}
