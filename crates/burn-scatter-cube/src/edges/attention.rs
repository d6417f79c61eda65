//! Attention in one visit of each receiver's edges, by the online softmax of Milakov and Gimelshein (2018).
//!
//! A thread has one vector of an output. It keeps the largest score so far, and the sums of the weights and of the
//! weighted messages, both relative to that score.

use burn_scatter_core::{Attention, Score, dropout_threshold};

use super::terms::leak;
use crate::dot::lane_sum;
use crate::dropout::is_kept;
use crate::prelude::*;
use crate::softmax::power;
use crate::tree::{Csr, Pass, Tree};

/// The most columns of one head's score that [`attend`] may get, since every thread of the head sums them.
pub const WIDEST_ATTENDED: usize = 96;

const IS_DOT: u32 = 1;
const EDGE: u32 = 2;
const VECTOR: u32 = 4;
const DROPS: u32 = 8;

/// Fills an output for each of the attention's messages.
pub fn attend(
    attention: Attention<&CubeTensor>,
    key: Option<&CubeTensor>,
    incoming: Csr,
    out: &CubeTensor,
    second_out: Option<&CubeTensor>,
) {
    let Attention { score, dropout, heads, widths, vector, edge, edge_query, .. } = attention;
    let lanes = widths.into_iter().map(vector_size).fold(usize::MAX, usize::min);
    let [key_width, value_width, shared_width] = widths.map(|width| width / lanes);
    let tree = Tree::new(incoming, heads * (value_width + shared_width), 3 * lanes * out.dtype.size());
    let nodes = tree.scratch(3 * lanes, out.dtype);
    let rows = [Some(attention.query), Some(attention.key), Some(attention.value), vector.or(edge_query), edge];
    let rows = View::group(rows, out, lanes, 1);
    let (Score::Dot(scale_or_slope) | Score::Additive(scale_or_slope)) = score;
    let flags =
        [matches!(score, Score::Dot(_)), edge.is_some() && edge_query.is_none(), vector.is_some(), key.is_some()];
    tree.run(tree.slots, |pass, grid| {
        let [queries, keys, values, vector_or_edge_query, edge] = rows.each_ref().map(View::input);
        let inputs = InputsLaunch::new(
            queries,
            keys,
            values,
            vector_or_edge_query,
            edge,
            optional(key, out),
            heads,
            key_width,
            value_width,
            shared_width,
            flags.into_iter().enumerate().map(|(bit, is_set)| u32::from(is_set) << bit).sum(),
            dropout_threshold(dropout),
        );
        kernel::launch(
            &out.client,
            grid,
            cube_dim(),
            lanes,
            pass,
            inputs,
            buffer(&nodes),
            buffer(out),
            optional(second_out, out),
            factor(out, scale_or_slope),
            factor(out, 1.0 / (1.0 - dropout)),
            element(out),
        );
    });
}

/// Widths count vectors.
#[derive(CubeLaunch, CubeType)]
struct Inputs<T: Numeric, N: Size> {
    query: Input<Vector<T, N>>,
    key: Input<Vector<T, N>>,
    value: Input<Vector<T, N>>,
    vector_or_edge_query: Input<Vector<T, N>>,
    edge: Input<Vector<T, N>>,
    dropout_key: Box<[u32]>,
    heads: usize,
    key_width: usize,
    value_width: usize,
    shared_width: usize,
    flags: u32,
    threshold: u32,
}

#[cube]
impl<T: Numeric, N: Size> Inputs<T, N> {
    fn score(&self, sender: usize, receiver: usize, edge: usize, head: usize, scale_or_slope: T) -> T {
        let mut sums = Vector::<T, N>::cast_from(0u32);
        for column in 0..self.key_width {
            let query = self.query.at((receiver * self.heads + head) * self.key_width + column);
            let mut z = self.key.at((sender * self.heads + head) * self.key_width + column);
            if self.flags & EDGE != 0 {
                z += self.edge.at((edge * self.heads + head) * self.key_width + column);
            }
            let mut term =
                select(self.flags & IS_DOT != 0, z * query, leak::<T, N>(z + query, z + query, scale_or_slope));
            if self.flags & VECTOR != 0 {
                term *= self.vector_or_edge_query.at(head * self.key_width + column);
            }
            sums += term;
        }
        for column in 0..self.shared_width {
            let query = self.vector_or_edge_query.at((receiver * self.heads + head) * self.shared_width + column);
            sums += query * self.edge.at(edge * self.shared_width + column);
        }
        lane_sum::<T, N>(sums) * select(self.flags & IS_DOT != 0, scale_or_slope, T::from_int(1))
    }

    /// The columns of the second message follow those of the first.
    fn message(&self, sender: usize, edge: usize, head: usize, column: usize) -> Vector<T, N> {
        if column < self.value_width {
            let mut message = self.value.at((sender * self.heads + head) * self.value_width + column);
            if self.flags & IS_DOT != 0 && self.flags & EDGE != 0 {
                message += self.edge.at((edge * self.heads + head) * self.value_width + column);
            }
            message
        } else {
            self.edge.at(edge * self.shared_width + column - self.value_width)
        }
    }
}

#[allow(unused_assignments, reason = "a branch of a kernel cannot yield a tuple")]
#[cube(launch)]
fn kernel<T: Numeric, N: Size>(
    pass: &Pass,
    inputs: &Inputs<T, N>,
    nodes: &mut [Vector<T, N>],
    out: &mut [Vector<T, N>],
    second_out: &mut [Vector<T, N>],
    scale_or_slope: InputScalar,
    kept_scale: InputScalar,
    #[define(T)] _type: ElemType,
) {
    for stage in 0..pass.stages() {
        let task = pass.task(stage);
        let head = task.column / (inputs.value_width + inputs.shared_width);
        let column = task.column % (inputs.value_width + inputs.shared_width);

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
                let sender = pass.neighbors.at(position) as usize;
                let edge = pass.order.at(position) as usize;
                next_top = inputs.score(sender, task.slot, edge, head, scale_or_slope.get::<T>());
                let mut weight = one;
                if inputs.flags & DROPS != 0 {
                    let is_kept = is_kept(&inputs.dropout_key, edge * inputs.heads + head, inputs.threshold);
                    weight = select(is_kept, kept_scale.get::<T>(), zero);
                }
                next_sum = inputs.message(sender, edge, head, column) * Vector::new(weight);
            } else {
                next_top = nodes[3 * node].extract(0usize);
                next_total = nodes[3 * node + 1].extract(0usize);
                next_sum = nodes[3 * node + 2];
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
                nodes[3 * task.node] = Vector::new(top);
                nodes[3 * task.node + 1] = Vector::new(total);
                nodes[3 * task.node + 2] = sum;
            }
            sync_storage();
        } else if task.is_live {
            let mean = sum / Vector::new(select(total == zero, one, total));
            let row = task.slot * inputs.heads + head;
            if column < inputs.value_width {
                out[row * inputs.value_width + column] = mean;
            } else {
                second_out[row * inputs.shared_width + column - inputs.value_width] = mean;
            }
        }
    }
}
