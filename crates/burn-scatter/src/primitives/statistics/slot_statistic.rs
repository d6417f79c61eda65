use burn_scatter_core::Curve;

use super::{Centres, Slots};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::Groups;

primitive! {
    /// A statistic of the rows of `src` that share one of `size` slots.
    pub struct SlotStatistic {
        settings { kind: Kind, span: Span, size: usize }
        inputs { src: Float, groups: Groups }
        output { Float }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    LogSoftmax,
    LogSumExp,
    /// With its correction.
    Variance(usize),
    StandardDeviation(usize),
}

impl Primitive for SlotStatistic {
    fn outputs(op: &SlotStatistic<Shapes>) -> Meta {
        if op.kind == Kind::LogSoftmax { op.src.clone() } else { op.src.resized(op.span.dim, op.size) }
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: SlotStatistic<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, kind, dtype) = (Node::<B, C>::new(), op.kind, op.src.dtype());
        let op = SlotStatistic { src: widen::<Autodiff<B, C>>(op.src), ..op };
        let src = node.parent(&op.src, true);
        let (out, summary) = summarize(op.inner());
        let kept = matches!(kind, Kind::Variance(_) | Kind::StandardDeviation(_)).then(|| out.clone());
        let tracked = node.finish(out, move |upstream, pass| {
            let (slots, out) = (&summary.slots, || kept.clone().expect("the forward pass keeps this output"));
            // Each element's `curve(src − centre)`, times its slot's entry of `table` over the total.
            let shared_out = |curve, table| {
                slots.centre(pass.saved(src), summary.centres.clone(), curve, Some(summary.divide(table)))
            };
            // Equal values get no gradient, though the one that reaches their slot may be infinite.
            let unless_equal = |table| shared_out(Curve::Identity, zero_where_zero::<B>(table, out()));
            pass.give(src, || match kind {
                Kind::LogSoftmax => {
                    let upstream = zero_where_zero::<B>(upstream, slots.spread(summary.totals.clone()));
                    let sums = slots.reduce(upstream.clone(), Reduce::Sum, None);
                    B::float_sub(upstream, shared_out(Curve::Exp, sums))
                }
                Kind::LogSumExp => shared_out(Curve::Exp, upstream),
                Kind::Variance(_) => unless_equal(B::float_mul_scalar(upstream, 2.0.into())),
                Kind::StandardDeviation(_) => unless_equal(B::float_div(upstream, out())),
            })
        });
        narrow::<Autodiff<B, C>>(tracked, dtype)
    }
}

impl Steps for SlotStatistic {
    fn steps<B: Execute>(op: SlotStatistic<B>) -> FloatTensor<B> {
        let dtype = op.src.dtype();
        narrow::<B>(summarize(SlotStatistic { src: widen::<B>(op.src), ..op }).0, dtype)
    }
}

/// What a statistic learns of each slot on its way, and its backward pass needs.
struct Summary<B: Execute> {
    slots: Slots<B>,
    /// The maximum, or for a variance the mean.
    centres: Centres<B>,
    /// The sum of the exponentials, or the count less the correction. Either is at least 1 in a
    /// slot that has a gradient, and otherwise 0.
    totals: FloatTensor<B>,
}

impl<B: Execute> Summary<B> {
    /// The totals, but 1 where they are 0.
    fn divisors(&self) -> FloatTensor<B> {
        B::float_clamp_min(self.totals.clone(), 1.0.into())
    }

    /// Divides a table by the totals, and gives 0 where they are 0.
    fn divide(&self, table: FloatTensor<B>) -> FloatTensor<B> {
        zero_where_zero::<B>(B::float_div(table, self.divisors()), self.totals.clone())
    }
}

fn zero_where_zero<B: Execute>(values: FloatTensor<B>, judge: FloatTensor<B>) -> FloatTensor<B> {
    let dtype = bool_dtype::<B>(&judge);
    B::float_mask_fill(values, B::float_equal_elem(judge, 0.0.into(), dtype), 0.0.into())
}

/// The statistic of f32 or f64.
fn summarize<B: Execute>(op: SlotStatistic<B>) -> (FloatTensor<B>, Summary<B>) {
    let SlotStatistic { kind, span, size, src, groups } = op;
    let slots = Slots::new(&src.shape(), groups, span, size);
    let empty = (kind == Kind::LogSumExp).then_some(f64::NEG_INFINITY);
    let maxima = Centres::at(slots.reduce(src.clone(), Reduce::Max, empty));
    let (centres, totals) = match kind {
        // From one of the elements, equal values are at exactly 0, and distant ones lose no digits.
        Kind::Variance(correction) | Kind::StandardDeviation(correction) => {
            let (means, counts) = slots.centred_mean(src.clone(), maxima.clone());
            let correction = i32::try_from(correction).unwrap_or(i32::MAX);
            let freedom = B::int_clamp_min(B::int_sub_scalar(counts, correction.into()), 0.into());
            (maxima.shifted(means), B::int_into_float(freedom, src.dtype().into()))
        }
        Kind::LogSoftmax | Kind::LogSumExp => (maxima.clone(), slots.centred_sum(src.clone(), maxima, Curve::Exp)),
    };
    let summary = Summary { slots, centres: centres.clone(), totals };
    let (slots, logarithms) = (&summary.slots, || logarithm::<B>(summary.divisors()));
    let out = match kind {
        Kind::LogSoftmax => slots.centre(src, centres.shifted(logarithms()), Curve::Identity, None),
        Kind::LogSumExp => B::float_add(centres.rough, logarithms()),
        Kind::Variance(_) => summary.divide(slots.centred_sum(src, centres, Curve::Square)),
        Kind::StandardDeviation(_) => B::float_sqrt(summary.divide(slots.centred_sum(src, centres, Curve::Square))),
    };
    (out, summary)
}

primitive! {
    /// The logarithm of f64 values that are positive and within the range of f32. Burn's gives nonsense for f64 on wgpu.
    pub struct Logarithm {
        inputs { x: Float }
        output { Float }
    }
}

/// The same for any float type.
pub fn logarithm<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    match x.dtype() {
        DType::F64 => Logarithm::<B> { x }.run(),
        _ => B::float_log(x),
    }
}

impl Primitive for Logarithm {
    fn outputs(op: &Logarithm<Shapes>) -> Meta {
        op.x.clone()
    }
}
