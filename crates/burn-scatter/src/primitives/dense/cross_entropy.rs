use burn_scatter_core::MASKED_LABEL;

use super::{SelectFromRows, UpdateInRows};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Groups, LONGEST_DENSE_DIM, total};
use crate::primitives::statistics::{Kind, SlotStatistic, exponential};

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
        let (mut node, labels, tracked) = (Node::<B, C>::new(), op.labels.clone(), op.logits.is_tracked());
        let logits = node.parent(&op.logits, tracked);
        node.finish(op.inner().run(), move |upstream, pass| {
            pass.give(logits, || CrossEntropyGradient::<B> { logits: pass.take(logits), labels, upstream }.run())
        })
    }
}

impl Steps for CrossEntropy {
    fn steps<B: Execute>(op: CrossEntropy<B>) -> FloatTensor<B> {
        let (dtype, logits) = (op.logits.dtype(), widen::<B>(op.logits));
        if logits.shape()[0] == 0 {
            return narrow::<B>(B::float_sum(logits), dtype);
        }
        let (masked, count) = masked_rows::<B>(&logits, op.labels.clone());
        let x = if logits.shape()[1] == 0 { logits } else { log_softmax::<B>(clear_rows::<B>(logits, masked)) };
        let sum = total::<B>(B::float_neg(SelectFromRows::<B> { x, labels: op.labels }.run()));
        narrow::<B>(B::float_div(sum, count), dtype)
    }
}

/// Which rows are masked, and how many are not, or 1.
fn masked_rows<B: Execute>(logits: &FloatTensor<B>, labels: IntTensor<B>) -> (BoolTensor<B>, FloatTensor<B>) {
    let masked = B::int_equal_elem(labels, MASKED_LABEL.into(), bool_dtype::<B>(logits));
    let count = B::int_sum(B::bool_into_int(B::bool_not(masked.clone()), IntDType::I32));
    (masked, B::int_into_float(B::int_clamp_min(count, 1.into()), logits.dtype().into()))
}

/// A masked row may hold anything, NaN included.
fn clear_rows<B: Execute>(x: FloatTensor<B>, masked: BoolTensor<B>) -> FloatTensor<B> {
    let masked = B::bool_expand(B::bool_reshape(masked, Shape::new([x.shape()[0], 1])), x.shape());
    B::float_mask_fill(x, masked, 0.0.into())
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

primitive! {
    /// The gradient of [`CrossEntropy`]: the softmax, less 1 at each label.
    pub struct CrossEntropyGradient {
        inputs { logits: Float, labels: Index, upstream: Float }
        output { Float }
    }
}

impl Primitive for CrossEntropyGradient {
    fn outputs(op: &CrossEntropyGradient<Shapes>) -> Meta {
        op.logits.clone()
    }
}

impl Steps for CrossEntropyGradient {
    fn steps<B: Execute>(op: CrossEntropyGradient<B>) -> FloatTensor<B> {
        if op.logits.shape().num_elements() == 0 {
            return op.logits;
        }
        let (dtype, logits) = (op.logits.dtype(), widen::<B>(op.logits));
        let (masked, count) = masked_rows::<B>(&logits, op.labels.clone());
        let x = exponential::<B>(log_softmax::<B>(clear_rows::<B>(logits, masked.clone())));
        let share = as_row::<B>(B::float_div(widen::<B>(op.upstream), count));
        let gradient = B::float_mul(UpdateInRows::<B> { x, labels: op.labels }.run(), share);
        narrow::<B>(clear_rows::<B>(gradient, masked), dtype)
    }
}
