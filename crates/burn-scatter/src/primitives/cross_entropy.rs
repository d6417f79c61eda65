use burn::backend::{DType, IntDType, Shape};
use burn_scatter_core::MASKED_LABEL;

use super::define::prelude::*;
use super::dense::{LONGEST_DENSE_DIM, bool_dtype, narrow, widen};
use super::slot_statistic::Kind;
use super::{Groups, SelectFromRows, SlotStatistic};
use crate::arguments::Span;

primitive! {
    /// The mean cross-entropy of the rows of `logits` whose normalised labels are not masked, or 0 if all are.
    pub struct CrossEntropy {
        inputs { logits: Float, labels: Index }
        output { Float }
    }
}

impl Primitive for CrossEntropy {
    fn outputs(op: &CrossEntropy<Shapes>) -> Meta {
        op.logits.reshaped([1])
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: CrossEntropy<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        Self::steps(op)
    }
}

impl Steps for CrossEntropy {
    fn steps<B: Execute>(op: CrossEntropy<B>) -> FloatTensor<B> {
        let (dtype, [rows, classes]) = (op.logits.dtype(), op.logits.shape().dims());
        let (logits, labels) = (widen::<B>(op.logits), op.labels);
        if rows == 0 {
            return narrow::<B>(B::float_sum(logits), dtype);
        }
        let masked = B::int_equal_elem(labels.clone(), MASKED_LABEL.into(), bool_dtype::<B>(&logits));
        let count = B::int_sum(B::bool_into_int(B::bool_not(masked.clone()), IntDType::I32));
        let count = B::int_into_float(B::int_clamp_min(count, 1.into()), logits.dtype().into());
        let x = match classes {
            0 => logits,
            _ => {
                // A masked row may hold anything, and a NaN in its softmax would reach its gradient.
                let masked = B::bool_expand(B::bool_reshape(masked, Shape::new([rows, 1])), logits.shape());
                log_softmax::<B>(B::float_mask_fill(logits, masked, 0.0.into()))
            }
        };
        let total = B::float_sum(B::float_neg(SelectFromRows::<B> { x, labels }.run()));
        narrow::<B>(B::float_div(total, count), dtype)
    }
}

/// Burn's own, but where it fails on wgpu: in f64, and for rows so long that one thread cannot sum them.
fn log_softmax<B: Execute>(src: FloatTensor<B>) -> FloatTensor<B> {
    let classes = src.shape()[1];
    if src.dtype() != DType::F64 && classes <= LONGEST_DENSE_DIM {
        return B::log_softmax(src, 1);
    }
    let groups = Groups::<B>::unsorted(B::int_zeros(Shape::new([classes]), &src.device(), IntDType::I32));
    SlotStatistic { kind: Kind::LogSoftmax, span: Span::along(1), size: 1, src, groups }.run()
}
