use burn::backend::TensorMetadata;
use burn::backend::tensor::FloatTensor;

use super::{Grouping, Span};
use crate::primitives::{Execute, Kind, SlotStatistic, Slots, Softmax};

/// What is computed from the elements of each segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statistic {
    /// [`scatter_softmax`](crate::scatter_softmax)
    Softmax,
    /// [`scatter_log_softmax`](crate::scatter_log_softmax)
    LogSoftmax,
    /// [`scatter_logsumexp`](crate::scatter_logsumexp)
    LogSumExp,
    /// [`scatter_var`](crate::scatter_var), with its correction.
    Variance(usize),
    /// [`scatter_std`](crate::scatter_std), with its correction.
    StandardDeviation(usize),
}

/// Statistics over segments.
pub trait StatisticOps: Execute {
    /// A statistic of the rows of `src` in `size` segments along the span's dim.
    fn scatter_statistic(
        src: FloatTensor<Self>,
        grouping: Grouping<Self>,
        span: Span,
        size: usize,
        statistic: Statistic,
    ) -> FloatTensor<Self> {
        let kind = match statistic {
            Statistic::Softmax => {
                let Slots { slots, sorted, .. } = Slots::new(&src.shape(), grouping.into(), span, size);
                return Softmax::<Self> { span, size, src, slots, sorted }.run();
            }
            Statistic::LogSoftmax => Kind::LogSoftmax,
            Statistic::LogSumExp => Kind::LogSumExp,
            Statistic::Variance(correction) => Kind::Variance(correction),
            Statistic::StandardDeviation(correction) => Kind::StandardDeviation(correction),
        };
        SlotStatistic::<Self> { kind, span, size, src, groups: grouping.into() }.run()
    }
}

impl<B: Execute> StatisticOps for B {}
