//! Attention in one visit of each receiver's edges, by the online softmax of Milakov and Gimelshein (2018).
//!
//! A thread has one vector of an output. It keeps the largest score so far, and the sums of the weights and of the
//! weighted messages, both relative to that score.

use burn::backend::DType;
use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::{Attention, Score, dropout_threshold};
use cubecl::prelude::*;

use super::passes::{Csr, Pass};
use super::terms::{lane_sum, leak};
use crate::dropout::is_kept;
use crate::elementary::exp;
use crate::launch::{buffer, cube_count, cube_dim, element, factor, numbers, optional, vector_size};
use crate::reduce::tree::longest_run;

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
    let row = heads * (value_width + shared_width);
    let nodes = numbers(out, incoming.nodes() * row * lanes * 3);
    let (Score::Dot(scale_or_slope) | Score::Additive(scale_or_slope)) = score;
    let flags =
        [matches!(score, Score::Dot(_)), edge.is_some() && edge_query.is_none(), vector.is_some(), key.is_some()];
    for (pass, count) in incoming.passes() {
        let inputs = InputsLaunch::new(
            buffer(attention.query),
            buffer(attention.key),
            buffer(attention.value),
            optional(vector.or(edge_query), out),
            optional(edge, out),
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
            cube_count(out, count * row),
            cube_dim(),
            lanes,
            inputs,
            pass,
            buffer(&nodes),
            buffer(out),
            optional(second_out, out),
            factor(out, scale_or_slope),
            factor(out, 1.0 / (1.0 - dropout)),
            out.dtype == DType::F64,
            element(out),
        );
    }
}

/// Widths count vectors.
#[derive(CubeLaunch, CubeType)]
struct Inputs<T: Numeric, N: Size> {
    query: Box<[Vector<T, N>]>,
    key: Box<[Vector<T, N>]>,
    value: Box<[Vector<T, N>]>,
    vector_or_edge_query: Box<[Vector<T, N>]>,
    edge: Box<[Vector<T, N>]>,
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
            let query = self.query[(receiver * self.heads + head) * self.key_width + column];
            let mut z = self.key[(sender * self.heads + head) * self.key_width + column];
            if self.flags & EDGE != 0 {
                z += self.edge[(edge * self.heads + head) * self.key_width + column];
            }
            let mut term =
                select(self.flags & IS_DOT != 0, z * query, leak::<T, N>(z + query, z + query, scale_or_slope));
            if self.flags & VECTOR != 0 {
                term *= self.vector_or_edge_query[head * self.key_width + column];
            }
            sums += term;
        }
        for column in 0..self.shared_width {
            let query = self.vector_or_edge_query[(receiver * self.heads + head) * self.shared_width + column];
            sums += query * self.edge[edge * self.shared_width + column];
        }
        lane_sum::<T, N>(sums) * select(self.flags & IS_DOT != 0, scale_or_slope, T::from_int(1))
    }

    /// The columns of the second message follow those of the first.
    fn message(&self, sender: usize, edge: usize, head: usize, column: usize) -> Vector<T, N> {
        if column < self.value_width {
            let mut message = self.value[(sender * self.heads + head) * self.value_width + column];
            if self.flags & IS_DOT != 0 && self.flags & EDGE != 0 {
                message += self.edge[(edge * self.heads + head) * self.value_width + column];
            }
            message
        } else {
            self.edge[edge * self.shared_width + column - self.value_width]
        }
    }
}

/// `exp(score − top)`, which is 1 for equal infinities.
#[cube]
fn power<T: Numeric>(score: T, top: T, #[comptime] is_f64: bool) -> T {
    let exponent = select(score == top, T::from_int(0), score - top);
    if comptime!(is_f64) {
        T::cast_from(exp(f64::cast_from(exponent)))
    } else {
        T::cast_from(f32::cast_from(exponent).exp())
    }
}

#[allow(unused_assignments, reason = "a branch of a kernel cannot yield a tuple")]
#[cube(launch)]
fn kernel<T: Numeric, N: Size>(
    inputs: &Inputs<T, N>,
    pass: &Pass,
    nodes: &mut [Vector<T, N>],
    out: &mut [Vector<T, N>],
    second_out: &mut [Vector<T, N>],
    scale_or_slope: InputScalar,
    kept_scale: InputScalar,
    #[comptime] is_f64: bool,
    #[define(T)] _type: ElemType,
) {
    let width = inputs.value_width + inputs.shared_width;
    let row = inputs.heads * width;
    if ABSOLUTE_POS / row >= pass.count {
        terminate!();
    }
    let head = ABSOLUTE_POS % row / width;
    let column = ABSOLUTE_POS % width;
    let (slot, from, to) = pass.share(ABSOLUTE_POS / row);

    let zero = T::cast_from(0u32);
    let one = T::cast_from(1u32);
    let mut top = zero;
    let mut total = zero;
    let mut sum = Vector::<T, N>::new(zero);
    let mut position = from;
    while position < to {
        let (bits, node) = longest_run(position, to, pass.levels, pass.positions);
        let mut next_top = zero;
        let mut next_total = zero;
        let mut next_sum = sum;
        if bits == 0 {
            let sender = pass.neighbors[position] as usize;
            let edge = pass.order[position] as usize;
            next_top = inputs.score(sender, slot, edge, head, scale_or_slope.get::<T>());
            // Only −∞ is below 0 and equals its half. It gets no weight.
            next_total = select(next_top < zero && next_top * T::cast_from(0.5f32) == next_top, zero, one);
            let mut weight = next_total;
            if inputs.flags & DROPS != 0 {
                let is_kept = is_kept(&inputs.dropout_key, edge * inputs.heads + head, inputs.threshold);
                weight = select(is_kept, weight * kept_scale.get::<T>(), zero);
            }
            next_sum = inputs.message(sender, edge, head, column) * Vector::new(weight);
        } else {
            let at = (node * row + ABSOLUTE_POS % row) * 3;
            next_top = nodes[at].extract(0usize);
            next_total = nodes[at + 1].extract(0usize);
            next_sum = nodes[at + 2];
        }
        let earlier_top = select(position == from, next_top, top);
        top = select(next_top > earlier_top, next_top, earlier_top);
        let earlier = power::<T>(earlier_top, top, is_f64);
        let later = power::<T>(next_top, top, is_f64);
        total = total * earlier + next_total * later;
        sum = sum * Vector::new(earlier) + next_sum * Vector::new(later);
        position += 1usize << bits;
    }

    let mean = sum / Vector::new(select(total == zero, one, total));
    if pass.is_last == 0 {
        let at = (pass.first * row + ABSOLUTE_POS) * 3;
        nodes[at] = Vector::new(top);
        nodes[at + 1] = Vector::new(total);
        nodes[at + 2] = sum;
    } else if column < inputs.value_width {
        out[ABSOLUTE_POS / width * inputs.value_width + column] = mean;
    } else {
        second_out[ABSOLUTE_POS / width * inputs.shared_width + column - inputs.value_width] = mean;
    }
}
