//! [`StatisticOps`] for `Autodiff`.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, TensorMetadata};
use burn_scatter_cpu::Curve;

use super::node::{Node, Parent, Rule};
use super::scatter::inner;
use crate::Reduce;
use crate::executor::{Centres, Execute, Slots, Summary, statistic_of, summarize};
use crate::ops::{Grouping, Span, Statistic, StatisticOps};

impl<B: Execute, C: CheckpointStrategy> StatisticOps for Autodiff<B, C> {
    fn scatter_statistic(
        src: FloatTensor<Self>,
        grouping: Grouping<Self>,
        span: Span,
        size: usize,
        statistic: Statistic,
    ) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let src = node.input(src, statistic != Statistic::Softmax);
        let slots = Slots::new(&src.shape(), inner(grouping), span, size);
        if statistic == Statistic::Softmax {
            let out = statistic_of(src, slots.clone(), statistic);
            return node.finish(out.clone(), SoftmaxRule { slots, out });
        }
        let (out, summary) = summarize(src, slots, statistic);
        let kept = (!matches!(statistic, Statistic::LogSoftmax | Statistic::LogSumExp)).then(|| out.clone());
        node.finish(out, StatisticRule { statistic, summary, out: kept })
    }
}

#[derive(Clone, Debug)]
struct SoftmaxRule<B: Execute> {
    slots: Slots<B>,
    out: FloatTensor<B>,
}

impl<B: Execute> Rule<B> for SoftmaxRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, _: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let Self { slots, out } = self;
        let expected = slots.reduce(B::float_mul(upstream.clone(), out.clone()), Reduce::Sum, None);
        vec![Some(B::float_mul(slots.centre(upstream, Centres::at(expected), Curve::Identity, None), out))]
    }
}

#[derive(Clone, Debug)]
struct StatisticRule<B: Execute> {
    statistic: Statistic,
    summary: Summary<B>,
    out: Option<FloatTensor<B>>,
}

impl<B: Execute> Rule<B> for StatisticRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let Self { statistic, summary, out } = self;
        let slots = &summary.slots;
        let out = || out.clone().expect("the forward pass keeps this output");
        // Each element's `curve(src − centre)`, times its slot's entry of `table` over the total.
        let shared_out = |curve, table| {
            slots.centre(parents[0].value(), summary.centres.clone(), curve, Some(summary.divide(table)))
        };
        // Equal values get no gradient, though the one that reaches their slot may be infinite.
        let unless_equal = |table| shared_out(Curve::Identity, Summary::<B>::zero_where_zero(table, out()));
        vec![Some(match statistic {
            Statistic::Softmax => unreachable!("a softmax has a rule of its own"),
            Statistic::LogSoftmax => {
                let upstream = Summary::<B>::zero_where_zero(upstream, slots.spread(summary.totals.clone()));
                let sums = slots.reduce(upstream.clone(), Reduce::Sum, None);
                B::float_sub(upstream, shared_out(Curve::Exp, sums))
            }
            Statistic::LogSumExp => shared_out(Curve::Exp, upstream),
            Statistic::Variance(_) => unless_equal(B::float_mul_scalar(upstream, 2.0.into())),
            Statistic::StandardDeviation(_) => unless_equal(B::float_div(upstream, out())),
        })]
    }
}
