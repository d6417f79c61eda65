use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, TensorMetadata};

use super::sealed::Sealed;
use super::{Grouping, Span};
use crate::executor::{Execute, Slots, statistic_of};

/// What is computed from the elements of each slot.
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

super::extension! {
    /// Statistics over slots.
    pub trait StatisticOps: Backend + Sealed {
        /// A statistic of the rows of `src` in `size` slots along the span's dim. Under autodiff, `src` is
        /// f32 or f64.
        fn scatter_statistic(
            src: FloatTensor<Self>,
            #[extension_type] grouping: Grouping<Self>,
            span: Span,
            size: usize,
            statistic: Statistic,
        ) -> FloatTensor<Self>;
    }
}

impl<B: Execute> StatisticOps for B {
    fn scatter_statistic(
        src: FloatTensor<B>,
        grouping: Grouping<B>,
        span: Span,
        size: usize,
        statistic: Statistic,
    ) -> FloatTensor<B> {
        let slots = Slots::new(&src.shape(), grouping, span, size);
        statistic_of(src, slots, statistic)
    }
}
