use burn_scatter_core::Curve;

use super::{Centres, Slots};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::Sorted;

primitive! {
    /// The softmax among the rows of `src` that share one of `size` slots.
    pub struct Softmax {
        settings { span: Span, size: usize }
        inputs { src: Float, slots: Index, sorted: Sorted }
        output { Float }
    }
}

impl<B: Execute> Softmax<B> {
    fn slots(&self) -> Slots<B> {
        let Self { span, size, .. } = *self;
        Slots { slots: self.slots.clone(), sorted: self.sorted.clone(), span, size, len: self.src.shape()[span.dim] }
    }
}

impl Primitive for Softmax {
    fn outputs(op: &Softmax<Shapes>) -> Meta {
        op.src.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Softmax<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, dtype) = (Node::<B, C>::new(), op.src.dtype());
        let op = Softmax { src: widen::<Autodiff<B, C>>(op.src), ..op };
        let src = node.parent(&op.src, false);
        let op = op.inner();
        let (slots, out) = (op.slots(), op.run());
        let tracked = node
            .finish(out.clone(), move |upstream, pass| pass.give(src, || SoftmaxGradient::of(out, upstream, slots)));
        narrow::<Autodiff<B, C>>(tracked, dtype)
    }
}

impl Steps for Softmax {
    fn steps<B: Execute>(op: Softmax<B>) -> FloatTensor<B> {
        let (slots, dtype, src) = (op.slots(), op.src.dtype(), widen::<B>(op.src));
        let maxima = Centres::at(slots.reduce(src.clone(), Reduce::Max, None));
        // A total is at least 1, unless its slot is all −∞.
        let totals = B::float_clamp_min(slots.centred_sum(src.clone(), maxima.clone(), Curve::Exp), 1.0.into());
        narrow::<B>(slots.centre(src, maxima, Curve::Exp, Some(B::float_recip(totals))), dtype)
    }
}

primitive! {
    /// The gradient of a [`Softmax`] in f32 or f64, from its output.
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
