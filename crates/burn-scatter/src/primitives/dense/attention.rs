use super::BatchedProduct;
use super::tiles::{Group, join};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::sum_dim;
use crate::primitives::statistics::exponential;

primitive! {
    /// `softmax(scale · query · keyᵀ) · value` within each run of rows, in f32 or f64. No tensor is empty.
    ///
    /// The scores are made a tile at a time, and again by the backward pass.
    pub struct AttendWithin {
        settings { offsets: Vec<u32>, scale: f64 }
        inputs { rows: Projections }
        output { Mixed }
    }
}

tensors! {
    /// Each is `[rows, heads, width]`.
    pub struct Projections {
        query: Float,
        key: Float,
        value: Float,
    }

    pub struct Mixed {
        out: Float,
        /// `[rows, heads, 2]`: the largest score, and the sum of the exponentials from there. They have no gradient.
        moments: Float,
    }
}

impl Primitive for AttendWithin {
    fn outputs(op: &AttendWithin<Shapes>) -> Mixed<Shapes> {
        Mixed { out: op.rows.value.clone(), moments: op.rows.value.resized(2, 2) }
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: AttendWithin<Autodiff<B, C>>) -> Mixed<Autodiff<B, C>> {
        let (mut node, inputs) = (Node::<B, C>::new(), [&op.rows.query, &op.rows.key, &op.rows.value]);
        let tracked = inputs.iter().any(|input| input.is_tracked());
        let [query, key, value] = inputs.map(|input| node.parent(input, tracked));
        let (offsets, scale, mixed) = (op.offsets.clone(), op.scale, op.inner().run());
        let moments = FloatTensor::<Autodiff<B, C>>::new(mixed.moments.clone());
        let out = node.finish(mixed.out.clone(), move |upstream, pass| {
            let rows = Projections { query: pass.take(query), key: pass.take(key), value: pass.take(value) };
            let gradients = AttendWithinGradient::<B> { offsets, scale, rows, mixed, upstream }.run();
            pass.give(query, || gradients.query);
            pass.give(key, || gradients.key);
            pass.give(value, || gradients.value);
        });
        Mixed { out, moments }
    }
}

impl Steps for AttendWithin {
    fn steps<B: Execute>(AttendWithin { offsets, scale, rows }: AttendWithin<B>) -> Mixed<B> {
        let (groups, mut results) = (Group::all(&offsets, rows.query.shape()[1]), Vec::new());
        for group in &groups {
            let tiles = group.cut::<B, 3>([&rows.query, &rows.key, &rows.value]);
            for [query, ..] in &tiles {
                let mut earlier: Option<[FloatTensor<B>; 3]> = None;
                for (at, [_, key, value]) in tiles.iter().enumerate() {
                    let scores = group.hide::<B>(times::<B>(products::<B>(query, key), scale), at, 3);
                    let peaks =
                        earlier.iter().map(|[peak, ..]| peak.clone()).chain([B::float_max_dim(scores.clone(), 3)]);
                    let peak = B::float_max_dim(B::float_cat(peaks.collect(), 3), 3);
                    let weights = exponential::<B>(B::float_sub(scores, peak.clone()));
                    let mut sums = [sum_dim::<B>(weights.clone(), 3), multiply::<B>([&weights, value], None)];
                    if let Some([lower, total, sum]) = earlier {
                        let shrunk = exponential::<B>(B::float_sub(lower, peak.clone()));
                        let carried = |(own, old)| B::float_add(own, B::float_mul(old, shrunk.clone()));
                        let [own_total, own_sum] = sums;
                        sums = [(own_total, total), (own_sum, sum)].map(carried);
                    }
                    let [total, sum] = sums;
                    earlier = Some([peak, total, sum]);
                }
                let [peak, total, sum] = earlier.expect("a group has a tile");
                results.push([B::float_div(sum, total.clone()), B::float_cat(vec![peak, total], 3)]);
            }
        }
        let [out, moments] = join::<B, 2>(&groups, results);
        Mixed { out, moments }
    }
}

/// `left · rightᵀ`
fn products<B: Execute>(left: &FloatTensor<B>, right: &FloatTensor<B>) -> FloatTensor<B> {
    multiply::<B>([left, right], Some(1))
}

/// The product for each segment and head, with one of the factors perhaps `transposed`.
fn multiply<B: Execute>(factors: [&FloatTensor<B>; 2], transposed: Option<usize>) -> FloatTensor<B> {
    let [segments, heads, ..] = factors[0].shape().dims::<4>();
    let [left, right] = [0, 1].map(|at| {
        let [.., rows, columns] = factors[at].shape().dims::<4>();
        let matrices = reshape::<B, 3>(factors[at].clone(), [segments * heads, rows, columns]);
        if transposed == Some(at) { B::float_transpose(matrices) } else { matrices }
    });
    let shape = [segments, heads, left.shape()[1], right.shape()[2]];
    reshape::<B, 4>(BatchedProduct::<B> { left, right }.run(), shape)
}

primitive! {
    /// The gradients of [`AttendWithin`].
    pub struct AttendWithinGradient {
        settings { offsets: Vec<u32>, scale: f64 }
        inputs { rows: Projections, mixed: Mixed, upstream: Float }
        output { Projections }
    }
}

impl Primitive for AttendWithinGradient {
    fn outputs(op: &AttendWithinGradient<Shapes>) -> Projections<Shapes> {
        op.rows.clone()
    }
}

impl Steps for AttendWithinGradient {
    fn steps<B: Execute>(op: AttendWithinGradient<B>) -> Projections<B> {
        let AttendWithinGradient { offsets, scale, rows, mixed, upstream } = op;
        let (groups, mut results) = (Group::all(&offsets, rows.query.shape()[1]), Vec::new());
        let means = sum_dim::<B>(B::float_mul(mixed.out, upstream.clone()), 2);
        let [peaks, totals] = [0, 1]
            .map(|at| B::float_slice(mixed.moments.clone(), &[Slice::full(), Slice::full(), Slice::from(at..at + 1)]));
        for group in &groups {
            let tiles = group.cut::<B, 7>([&rows.query, &rows.key, &rows.value, &upstream, &peaks, &totals, &means]);
            let mut sums = vec![[None, None, None]; group.tiles];
            let mut add = |tile: usize, at: usize, term| {
                sums[tile][at] = Some(sums[tile][at].take().into_iter().fold(term, B::float_add));
            };
            for (row, [query, _, _, upstream, peak, total, mean]) in tiles.iter().enumerate() {
                for (column, [_, key, value, ..]) in tiles.iter().enumerate() {
                    let scores = B::float_sub(times::<B>(products::<B>(query, key), scale), peak.clone());
                    let scores = group.hide::<B>(group.hide::<B>(scores, row, 2), column, 3);
                    let weights = B::float_div(exponential::<B>(scores), total.clone());
                    let slopes = B::float_sub(products::<B>(upstream, value), mean.clone());
                    let slopes = times::<B>(B::float_mul(slopes, weights.clone()), scale);
                    add(row, 0, multiply::<B>([&slopes, key], None));
                    add(column, 1, multiply::<B>([&slopes, query], Some(0)));
                    add(column, 2, multiply::<B>([&weights, upstream], Some(0)));
                }
            }
            results.extend(sums.into_iter().map(|sums| sums.map(|sum| sum.expect("each tile has met each"))));
        }
        let [query, key, value] = join::<B, 3>(&groups, results);
        Projections { query, key, value }
    }
}
