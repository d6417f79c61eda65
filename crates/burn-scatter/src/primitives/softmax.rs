use burn_scatter_core::Curve;

use super::centre::Centres;
use super::define::prelude::*;
use super::dense::{narrow, widen};
use super::{Slots, SoftmaxGradient, Sorted};
use crate::Reduce;
use crate::arguments::Span;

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
