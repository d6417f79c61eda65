//! Attention among all rows of a segment, in f32 or f64. No score is stored: each launch computes them again.
//!
//! A thread has one head of one row, and visits the other rows of its segment. Its neighbours have the next rows, so they
//! all load the same row at a time.
//!
//! A running maximum lets a thread visit each row once. Calls that [`Within::fits`] rejects use the primitive's
//! decomposition.

use super::operands::resized;
use crate::bits::{INFINITY_BITS, finite_magnitude};
use crate::elementary::exponential;
use crate::index::count_below;
use crate::prelude::*;
use crate::team::lane_sum;

/// A thread sums this many rows before they join its total, and takes at most as many runs. Longer sums would lose digits.
const RUN: usize = 64;

/// The most vectors of a head. A thread keeps four such rows in its registers.
const WIDEST: usize = 16;

/// The numbers that the backward pass needs of each row and head: its two moments, and the weighted mean of its
/// weights' gradients. Narrower heads than this are not taken, so that these fit wherever the inputs do.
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
    /// Whether the kernels accept such segments, with keys and values of these widths.
    ///
    /// A segment may have 4,096 rows, and a head 16 columns, or 64 in multiples of 4. Keys or values need at least 3.
    pub fn fits(offsets: &[u32], widths: [usize; 2]) -> bool {
        offsets.windows(2).all(|ends| ends[1] - ends[0] <= (RUN * RUN) as u32)
            && widths.iter().any(|&width| width >= STATISTICS)
            && widths.iter().all(|&width| width / vector_size(width) <= WIDEST)
    }

    /// The `moments` are `[rows, heads, 2]`: the largest score, and the sum of the exponentials from there.
    pub fn forward(self, out: &CubeTensor, moments: &CubeTensor) {
        let ([keys, values], rows) = (self.vectors(), self.operands(&self.views(), &upload(out, self.offsets)));
        let (grid, [mixed, moments]) = (cube_count(out, self.threads()), [out, moments].map(buffer));
        mix_rows::launch(&out.client, grid, cube_dim(), keys, values, rows, mixed, moments, element(out));
    }

    /// Writes the gradients of the three tensors, given what [`forward`](Self::forward) wrote.
    pub fn backward(self, [out, moments]: [&CubeTensor; 2], upstream: &CubeTensor, gradients: [&CubeTensor; 3]) {
        let ([keys, values], threads) = (self.vectors(), self.threads());
        let (offsets, statistics) = (upload(out, self.offsets), numbers(out, threads * STATISTICS));
        let (views, upstream) = (self.views(), View::new(upstream, values));
        collect_statistics::launch(
            &out.client,
            cube_count(out, threads),
            cube_dim(),
            values,
            input(out, values),
            input(moments, 1),
            upstream.input(),
            buffer(&statistics),
            threads,
            self.widths()[1] / values,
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
                self.operands(&views, &offsets),
                upstream.input(),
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

    fn views(self) -> [View; 3] {
        self.rows.map(|rows| View::new(rows, vector_size(rows.meta.shape()[2])))
    }

    fn operands<T: Float, K: Size, V: Size>(self, views: &[View; 3], offsets: &CubeTensor) -> OperandsLaunch<T, K, V> {
        let (query, [keys, values]) = (self.rows[0], self.vectors());
        let ([rows, heads, _], [key_width, value_width]) = (query.meta.shape().dims(), self.widths());
        OperandsLaunch::new(
            views[0].input(),
            views[1].input(),
            views[2].input(),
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

/// A weighted sum of heads, in two levels.
#[derive(CubeType)]
struct Sum<T: Float, S: Size> {
    earlier: Array<Vector<T, S>>,
    run: Array<Vector<T, S>>,
    #[cube(comptime)]
    width: usize,
}

#[cube]
impl<T: Float, S: Size> Sum<T, S> {
    fn new(#[comptime] width: usize) -> Sum<T, S> {
        let mut sum = Sum::<T, S> { earlier: Array::new(width), run: Array::new(width), width };
        #[unroll]
        for column in 0..width {
            sum.earlier[column] = Vector::cast_from(0u32);
            sum.run[column] = Vector::cast_from(0u32);
        }
        sum
    }

    /// The vectors of `rows` are as long as those of the sum.
    fn add<N: Size>(&mut self, weight: T, rows: &Input<Vector<T, N>>, at: usize) {
        #[unroll]
        for column in 0..self.width {
            self.run[column] += resized::<T, N, S>(rows.at(at * self.width + column)) * Vector::new(weight);
        }
    }

    fn scale(&mut self, factor: T) {
        #[unroll]
        for column in 0..self.width {
            self.earlier[column] *= Vector::new(factor);
            self.run[column] *= Vector::new(factor);
        }
    }

    fn end_run(&mut self) {
        #[unroll]
        for column in 0..self.width {
            self.earlier[column] += self.run[column];
            self.run[column] = Vector::cast_from(0u32);
        }
    }

    fn store(&self, divisor: T, out: &mut [Vector<T, S>], at: usize) {
        #[unroll]
        for column in 0..self.width {
            out[at * self.width + column] = self.earlier[column] / Vector::new(divisor);
        }
    }
}

/// `exp(score − top)`, which is 0 for −∞. The largest finite score gives exactly 1, even if the compiler fuses its product
/// with the subtraction.
#[cube]
fn power<T: Float>(score: T, top: T) -> T {
    let zero = T::from_int(0);
    let is_finite = finite_magnitude::<T, Const<1>>(Vector::new(score)).extract(0usize) < INFINITY_BITS;
    let exponent = select(is_finite && score == top, zero, score - top);
    exponential::<T>(select(!is_finite && score < zero, score, exponent))
}

#[cube(launch)]
fn mix_rows<T: Float, K: Size, V: Size>(
    rows: &Operands<T, K, V>,
    out: &mut [Vector<T, V>],
    moments: &mut [T],
    #[define(T)] _type: ElemType,
) {
    let key_width = comptime!(rows.key_width);
    if ABSOLUTE_POS < rows.rows * rows.heads {
        let task = rows.task();
        let query = head_of::<T, K>(&rows.query, task.own, key_width);
        let mut sum = Sum::<T, V>::new(comptime!(rows.value_width));
        let mut top = T::from_int(0);
        let mut total = T::from_int(0);
        for start in range_stepped(0, task.count, RUN) {
            let mut run_total = T::from_int(0);
            for number in start..task.count.min(start + RUN) {
                let other = task.first + number * rows.heads;
                let score = dot::<T, K>(&query, &rows.key, other, key_width) * rows.scale.get::<T>();
                top = select(number == 0, score, top);
                if score > top {
                    let shrunk = power::<T>(top, score);
                    sum.scale(shrunk);
                    total *= shrunk;
                    run_total *= shrunk;
                    top = score;
                }
                let weight = power::<T>(score, top);
                run_total += weight;
                sum.add::<V>(weight, &rows.value, other);
            }
            total += run_total;
            sum.end_run();
        }
        sum.store(total, out, task.own);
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
        let mut sum = Sum::<T, S>::new(width);
        for start in range_stepped(0, task.count, RUN) {
            for number in start..task.count.min(start + RUN) {
                let other = task.first + number * rows.heads;
                let at = STATISTICS * if comptime!(attends) { task.own } else { other };
                let score = dot::<T, K>(&own_key, other_keys, other, key_width) * rows.scale.get::<T>();
                let weight = power::<T>(score, statistics[at]) * statistics[at + 1];
                if comptime!(target == Target::Value) {
                    sum.add::<V>(weight, upstream, other);
                } else {
                    let slope = dot::<T, V>(&own_value, other_values, other, value_width) - statistics[at + 2];
                    sum.add::<K>(slope * weight * rows.scale.get::<T>(), other_keys, other);
                }
            }
            sum.end_run();
        }
        sum.store(T::from_int(1), gradient, task.own);
    }
}
