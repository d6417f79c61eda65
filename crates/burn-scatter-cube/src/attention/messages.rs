//! The sum of each receiver's messages, weighted by the online softmax of Milakov and Gimelshein (2018).
//!
//! A thread has one vector of an output. It keeps the largest score so far, and the sums of the weights and of the
//! weighted messages, both relative to that score.

use super::operands::{Attention, Form, Mask, Operands};
use crate::nodes::Nodes;
use crate::prelude::*;
use crate::softmax::power;
use crate::tree::{Csr, Pass, Tree};

pub fn sum(operands: &Operands, incoming: Csr, scores: &CubeTensor, out: &CubeTensor, second_out: Option<&CubeTensor>) {
    let Attention { heads, value, edge, .. } = operands.attention;
    let ([_, vector], [_, value_width, shared_width]) = (operands.vectors, operands.widths);
    let edge = edge.filter(|_| operands.form.is_dot);
    let tree = Tree::new(incoming, heads * (value_width + shared_width), (2 + vector) * out.dtype.size());
    let (scratch, rows) = (tree.scratch(2 + vector, out.dtype), View::group([Some(value), edge], out, vector, 1));
    tree.run(tree.slots, |pass, grid| {
        let [value, own] = rows.each_ref().map(View::input);
        sum_messages::launch(
            &out.client,
            grid,
            cube_dim(),
            vector,
            pass,
            MessagesLaunch::new(value, own, heads, value_width, shared_width, operands.form),
            buffer(scores),
            operands.mask(),
            buffer(&scratch),
            buffer(out),
            optional(second_out, out),
            element(out),
        );
    });
}

/// Widths count vectors.
#[derive(CubeLaunch, CubeType)]
struct Messages<T: Numeric, N: Size> {
    value: Input<Vector<T, N>>,
    edge: Input<Vector<T, N>>,
    heads: usize,
    value_width: usize,
    shared_width: usize,
    #[cube(comptime)]
    form: Form,
}

#[cube]
impl<T: Numeric, N: Size> Messages<T, N> {
    /// The columns of the second message follow those of the first.
    fn at(&self, sender: usize, edge: usize, head: usize, column: usize) -> Vector<T, N> {
        let at = (sender * self.heads + head) * self.value_width + column;
        if comptime!(self.form.shares_edge) {
            if column < self.value_width {
                self.value.at(at)
            } else {
                self.edge.at(edge * self.shared_width + column - self.value_width)
            }
        } else if comptime!(self.form.sends_edge()) {
            self.value.at(at) + self.edge.at((edge * self.heads + head) * self.value_width + column)
        } else {
            self.value.at(at)
        }
    }
}

#[allow(unused_assignments, reason = "a branch of a kernel cannot yield a tuple")]
#[cube(launch)]
fn sum_messages<T: Numeric, N: Size>(
    pass: &Pass,
    messages: &Messages<T, N>,
    scores: &[T],
    mask: &Mask,
    scratch: &mut [T],
    out: &mut [Vector<T, N>],
    second_out: &mut [Vector<T, N>],
    #[define(T)] _type: ElemType,
) {
    let size = N::value().comptime();
    let mut nodes = Nodes::<T>::new(pass, comptime!(2 + size));
    let own_slot = pass.own_slot();
    for stage in 0..pass.stages() {
        let task = pass.task(own_slot, stage);
        let head = task.column / (messages.value_width + messages.shared_width);
        let column = task.column % (messages.value_width + messages.shared_width);

        let zero = T::cast_from(0u32);
        let one = T::cast_from(1u32);
        let mut top = zero;
        let mut total = zero;
        let mut sum = Vector::<T, N>::new(zero);
        let mut position = task.from;
        while position < task.to {
            let (len, node) = pass.longest_run(&task, position, task.to);
            let mut next_top = zero;
            let mut next_total = one;
            let mut next_sum = sum;
            if len == 1 {
                let edge = pass.order.at(position) as usize;
                let at = edge * messages.heads + head;
                next_top = scores[at];
                next_sum = messages.at(pass.neighbors.at(position) as usize, edge, head, column)
                    * Vector::new(mask.apply::<T>(one, at));
            } else {
                next_top = nodes.get(&*scratch, &task, node, 0usize);
                next_total = nodes.get(&*scratch, &task, node, 1usize);
                next_sum = nodes.vector::<N>(&*scratch, &task, node, 2usize);
            }
            let earlier_top = select(position == task.from, next_top, top);
            top = select(next_top > earlier_top, next_top, earlier_top);
            let earlier = power::<T>(earlier_top, top);
            let later = power::<T>(next_top, top);
            total = total * earlier + next_total * later;
            sum = sum * Vector::new(earlier) + next_sum * Vector::new(later);
            position += len;
        }

        if comptime!(pass.builds) {
            if task.is_live {
                nodes.set(scratch, &task, 0usize, top);
                nodes.set(scratch, &task, 1usize, total);
                nodes.set_vector::<N>(scratch, &task, 2usize, sum);
            }
            sync_cube();
        } else if task.is_live {
            let mean = sum / Vector::new(select(total == zero, one, total));
            let row = task.slot * messages.heads + head;
            if column < messages.value_width {
                out[row * messages.value_width + column] = mean;
            } else {
                second_out[row * messages.shared_width + column - messages.value_width] = mean;
            }
        }
    }
}
