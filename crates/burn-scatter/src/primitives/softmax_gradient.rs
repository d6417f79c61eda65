use burn_scatter_core::Curve;

use super::centre::Centres;
use super::define::prelude::*;
use super::{Slots, Sorted};
use crate::Reduce;
use crate::arguments::Span;

primitive! {
    /// The gradient of a [`Softmax`](super::Softmax) in f32 or f64, from its output.
    pub struct SoftmaxGradient {
        settings { span: Span, size: usize }
        inputs { out: Float, upstream: Float, slots: Index, sorted: Sorted }
        output { Float }
    }
}

impl<B: Execute> SoftmaxGradient<B> {
    pub fn of(out: FloatTensor<B>, upstream: FloatTensor<B>, slots: Slots<B>) -> FloatTensor<B> {
        let Slots { slots, sorted, span, size, .. } = slots;
        Self { span, size, out, upstream, slots, sorted }.run()
    }
}

impl Primitive for SoftmaxGradient {
    fn outputs(op: &SoftmaxGradient<Shapes>) -> Meta {
        op.out.clone()
    }
}

impl Steps for SoftmaxGradient {
    fn steps<B: Execute>(op: SoftmaxGradient<B>) -> FloatTensor<B> {
        let SoftmaxGradient { span, size, out, upstream, slots, sorted } = op;
        let slots = Slots::<B> { slots, sorted, span, size, len: out.shape()[span.dim] };
        let expected = slots.reduce(B::float_mul(upstream.clone(), out.clone()), Reduce::Sum, None);
        B::float_mul(slots.centre(upstream, Centres::at(expected), Curve::Identity, None), out)
    }
}
