use super::UpdateInRows;
use super::centre::exponential;
use super::cross_entropy::{clear_rows, log_softmax, masked_rows};
use super::define::prelude::*;
use super::dense::{as_row, narrow, widen};

primitive! {
    /// The gradient of [`CrossEntropy`](super::CrossEntropy): the softmax, less 1 at each label.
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
