//! Attention among all rows of a segment, in f32 or f64. No score is stored: each launch computes them again.
//!
//! A thread has one head of one row, and visits the other rows of its segment. Its neighbours have the next rows, so they
//! all load the same row at a time.

use super::operands::resized;
use crate::elementary::exponential;
use crate::index::count_below;
use crate::prelude::*;
use crate::team::lane_sum;

/// The most rows of a segment. One thread sums them in order, and longer sums would lose digits.
const LONGEST: u32 = 4096;

/// The most vectors of a head. A thread keeps three such rows in its registers.
const WIDEST: usize = 16;

/// The numbers that the backward pass needs of each row and head: its two moments, and the weighted mean of its
/// weights' gradients.
const STATISTICS: usize = 3;

/// `softmax(scale · query · keyᵀ) · value` within each segment. The tensors are `[rows, heads, width]`, and none is empty.
#[derive(Clone, Copy, Debug)]
pub struct Within<'a> {
    /// Where each segment starts, and where the last ends.
    pub offsets: &'a [u32],
    /// The factor on each score.
    pub scale: f64,
    /// The queries, the keys and the values.
    pub rows: [&'a CubeTensor; 3],
}

/// Which tensor's gradient a launch makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Target {
    Query,
    Key,
    Value,
}

impl Within<'_> {
    /// Whether the kernels take such segments, with keys and values of these widths.
    pub fn fits(offsets: &[u32], widths: [usize; 2]) -> bool {
        offsets.windows(2).all(|ends| ends[1] - ends[0] <= LONGEST)
            && widths.iter().all(|&width| width / vector_size(width) <= WIDEST)
    }

    /// The `moments` are `[rows, heads, 2]`: the largest score, and the sum of the exponentials from there.
    pub fn forward(self, out: &CubeTensor, moments: &CubeTensor) {
        let ([keys, values], rows) = (self.vectors(), self.operands(&upload(out, self.offsets)));
        let (grid, [mixed, moments]) = (cube_count(out, self.threads()), [out, moments].map(buffer));
        mix_rows::launch(&out.client, grid, cube_dim(), keys, values, rows, mixed, moments, element(out));
    }

    /// Writes the gradients of the three tensors, given what [`forward`](Self::forward) wrote.
    pub fn backward(self, [out, moments]: [&CubeTensor; 2], upstream: &CubeTensor, gradients: [&CubeTensor; 3]) {
        let ([keys, values], threads) = (self.vectors(), self.threads());
        let (offsets, statistics) = (upload(out, self.offsets), numbers(out, threads * STATISTICS));
        collect_statistics::launch(
            &out.client,
            cube_count(out, threads),
            cube_dim(),
            values,
            input(out, values),
            input(moments, 1),
            input(upstream, values),
            buffer(&statistics),
            threads,
            len(out) / threads / values,
            element(out),
        );
        for (target, gradient) in [Target::Query, Target::Key, Target::Value].into_iter().zip(gradients) {
            pass_back::launch(
                &out.client,
                cube_count(out, threads),
                cube_dim(),
                keys,
                values,
                if target == Target::Value { values } else { keys },
                self.operands(&offsets),
                input(upstream, values),
                buffer(&statistics),
                buffer(gradient),
                target,
                element(out),
            );
        }
    }

    fn widths(self) -> [usize; 2] {
        [self.rows[1], self.rows[2]].map(|rows| rows.meta.shape()[2])
    }

    fn vectors(self) -> [usize; 2] {
        self.widths().map(vector_size)
    }

    fn threads(self) -> usize {
        len(self.rows[1]) / self.widths()[0]
    }

    fn operands<T: Float, K: Size, V: Size>(self, offsets: &CubeTensor) -> OperandsLaunch<T, K, V> {
        let ([query, key, value], [keys, values]) = (self.rows, self.vectors());
        let ([rows, heads, _], [key_width, value_width]) = (query.meta.shape().dims(), self.widths());
        OperandsLaunch::new(
            input(query, keys),
            input(key, keys),
            input(value, values),
            buffer(offsets),
            self.offsets.len(),
            rows,
            heads,
            factor(query, self.scale),
            key_width / keys,
            value_width / values,
        )
    }
}

/// Widths count vectors.
#[derive(CubeLaunch, CubeType)]
struct Operands<T: Float, K: Size, V: Size> {
    query: Input<Vector<T, K>>,
    key: Input<Vector<T, K>>,
    value: Input<Vector<T, V>>,
    offsets: Box<[u32]>,
    offset_count: usize,
    rows: usize,
    heads: usize,
    scale: InputScalar,
    #[cube(comptime)]
    key_width: usize,
    #[cube(comptime)]
    value_width: usize,
}

/// Heads of all rows are numbered together. A thread has `own`, and visits `count` others from `first`, a row apart.
#[derive(CubeType)]
struct Task {
    own: usize,
    first: usize,
    count: usize,
}

#[cube]
impl<T: Float, K: Size, V: Size> Operands<T, K, V> {
    fn task(&self) -> Task {
        let row = ABSOLUTE_POS % self.rows;
        let head = ABSOLUTE_POS / self.rows;
        let next = count_below(&self.offsets, self.offset_count, row + 1);
        let start = self.offsets[next - 1] as usize;
        Task {
            own: row * self.heads + head,
            first: start * self.heads + head,
            count: self.offsets[next] as usize - start,
        }
    }
}

#[cube]
fn head_of<T: Float, N: Size>(rows: &Input<Vector<T, N>>, at: usize, #[comptime] width: usize) -> Array<Vector<T, N>> {
    let mut head = Array::<Vector<T, N>>::new(width);
    #[unroll]
    for column in 0..width {
        head[column] = rows.at(at * width + column);
    }
    head
}

#[cube]
fn zeros<T: Float, N: Size>(#[comptime] width: usize) -> Array<Vector<T, N>> {
    let mut head = Array::<Vector<T, N>>::new(width);
    #[unroll]
    for column in 0..width {
        head[column] = Vector::cast_from(0u32);
    }
    head
}

/// Its rounding is spelled out, so that every launch gets the same score.
#[cube]
fn dot<T: Float, N: Size>(
    own: &Array<Vector<T, N>>,
    rows: &Input<Vector<T, N>>,
    at: usize,
    #[comptime] width: usize,
) -> T {
    let mut sum = Vector::<T, N>::cast_from(0u32);
    #[unroll]
    for column in 0..width {
        sum = fma(own[column], rows.at(at * width + column), sum);
    }
    lane_sum::<T, N>(sum)
}

/// Adds a multiple of a head, whose vectors are as long as those of the sum.
#[cube]
fn add<T: Float, N: Size, S: Size>(
    sum: &mut Array<Vector<T, S>>,
    weight: T,
    rows: &Input<Vector<T, N>>,
    at: usize,
    #[comptime] width: usize,
) {
    #[unroll]
    for column in 0..width {
        sum[column] += resized::<T, N, S>(rows.at(at * width + column)) * Vector::new(weight);
    }
}

/// The largest score gives exactly 1, even if the compiler fuses its product with the subtraction.
#[cube]
fn power<T: Float>(score: T, top: T) -> T {
    exponential::<T>(select(score == top, T::from_int(0), score - top))
}

#[cube(launch)]
fn mix_rows<T: Float, K: Size, V: Size>(
    rows: &Operands<T, K, V>,
    out: &mut [Vector<T, V>],
    moments: &mut [T],
    #[define(T)] _type: ElemType,
) {
    let (key_width, value_width) = (comptime!(rows.key_width), comptime!(rows.value_width));
    if ABSOLUTE_POS < rows.rows * rows.heads {
        let task = rows.task();
        let query = head_of::<T, K>(&rows.query, task.own, key_width);
        let mut sum = zeros::<T, V>(value_width);
        let mut top = T::from_int(0);
        let mut total = T::from_int(0);
        for number in 0..task.count {
            let other = task.first + number * rows.heads;
            let score = dot::<T, K>(&query, &rows.key, other, key_width) * rows.scale.get::<T>();
            top = select(number == 0, score, top);
            if score > top {
                let shrunk = power::<T>(top, score);
                #[unroll]
                for column in 0..value_width {
                    sum[column] *= Vector::new(shrunk);
                }
                total *= shrunk;
                top = score;
            }
            let weight = power::<T>(score, top);
            total += weight;
            add::<T, V, V>(&mut sum, weight, &rows.value, other, value_width);
        }
        #[unroll]
        for column in 0..value_width {
            out[task.own * value_width + column] = sum[column] / Vector::new(total);
        }
        moments[2 * task.own] = top;
        moments[2 * task.own + 1] = total;
    }
}

#[cube(launch)]
fn collect_statistics<T: Float, V: Size>(
    out: &Input<Vector<T, V>>,
    moments: &Input<T>,
    upstream: &Input<Vector<T, V>>,
    statistics: &mut [T],
    threads: usize,
    #[comptime] width: usize,
    #[define(T)] _type: ElemType,
) {
    let own = ABSOLUTE_POS;
    if own < threads {
        statistics[own * STATISTICS] = moments.at(2 * own);
        statistics[own * STATISTICS + 1] = T::from_int(1) / moments.at(2 * own + 1);
        statistics[own * STATISTICS + 2] = dot::<T, V>(&head_of::<T, V>(out, own, width), upstream, own, width);
    }
}

/// For the gradient of the queries a thread's own row attends, and for the others it is attended to.
#[cube(launch)]
fn pass_back<T: Float, K: Size, V: Size, S: Size>(
    rows: &Operands<T, K, V>,
    upstream: &Input<Vector<T, V>>,
    statistics: &[T],
    gradient: &mut [Vector<T, S>],
    #[comptime] target: Target,
    #[define(T)] _type: ElemType,
) {
    let (key_width, value_width) = (comptime!(rows.key_width), comptime!(rows.value_width));
    let (attends, width) =
        (comptime!(target == Target::Query), comptime!(if target == Target::Value { value_width } else { key_width }));
    if ABSOLUTE_POS < rows.rows * rows.heads {
        let task = rows.task();
        let own_keys = if comptime!(attends) { &rows.query } else { &rows.key };
        let other_keys = if comptime!(attends) { &rows.key } else { &rows.query };
        let own_values = if comptime!(attends) { upstream } else { &rows.value };
        let other_values = if comptime!(attends) { &rows.value } else { upstream };
        let own_key = head_of::<T, K>(own_keys, task.own, key_width);
        let own_value = head_of::<T, V>(own_values, task.own, value_width);
        let mut sum = zeros::<T, S>(width);
        for number in 0..task.count {
            let other = task.first + number * rows.heads;
            let at = STATISTICS * if comptime!(attends) { task.own } else { other };
            let score = dot::<T, K>(&own_key, other_keys, other, key_width) * rows.scale.get::<T>();
            let weight = power::<T>(score, statistics[at]) * statistics[at + 1];
            if comptime!(target == Target::Value) {
                add::<T, V, S>(&mut sum, weight, upstream, other, width);
            } else {
                let slope = dot::<T, V>(&own_value, other_values, other, value_width) - statistics[at + 2];
                add::<T, K, S>(&mut sum, slope * weight * rows.scale.get::<T>(), other_keys, other, width);
            }
        }
        #[unroll]
        for column in 0..width {
            gradient[task.own * width + column] = sum[column];
        }
    }
}
