use burn_scatter_core::{Activation, Epilogue};

use super::{Dropout, smooth};
use crate::gates::is_gated;
use crate::primitives::define::prelude::*;
use crate::primitives::statistics::exponential;

primitive! {
    /// The activation of each element, and then dropout if there is a key.
    pub struct Activate {
        settings { epilogue: Epilogue }
        inputs { x: Float, key: Option<Index> }
        output { Float }
    }
}

impl Primitive for Activate {
    fn outputs(op: &Activate<Shapes>) -> Meta {
        op.x.clone()
    }

    /// It keeps its output where that will do, since the next layer keeps that too.
    fn record<B: Execute, C: CheckpointStrategy>(op: Activate<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, epilogue, key) = (Node::<B, C>::new(), op.epilogue, op.key.clone());
        let keeps_input = op.x.is_tracked() && !epilogue.activation.keeps_sign();
        let x = node.parent(&op.x, keeps_input);
        node.gates(match epilogue.activation {
            Activation::Identity => is_gated(op.x.id()),
            other => other == Activation::Relu,
        });
        let out = op.inner().run();
        let kept = kept_output::<B>(epilogue, &out);
        node.finish(out, move |upstream, pass| {
            pass.give(x, || pass_back::<B>(epilogue, key, kept.or_else(|| keeps_input.then(|| pass.take(x))), upstream))
        })
    }
}

/// The output of an epilogue, if its gradient needs that.
pub(super) fn kept_output<B: Execute>(epilogue: Epilogue, out: &FloatTensor<B>) -> Option<FloatTensor<B>> {
    (epilogue.activation != Activation::Identity && epilogue.activation.keeps_sign()).then(|| out.clone())
}

impl Steps for Activate {
    fn steps<B: Execute>(op: Activate<B>) -> FloatTensor<B> {
        op.steps_with(exponential::<B>)
    }
}

impl<B: Execute> Activate<B> {
    /// The steps, which are Burn's operations but for `exp` and dropout.
    pub fn steps_with(self, exp: smooth::Exponential<B>) -> FloatTensor<B> {
        let Self { epilogue: Epilogue { activation, dropout: probability }, x, key } = self;
        let x = match activation {
            Activation::Identity => x,
            Activation::Relu => B::relu(x),
            // Ten times as fast as Burn's on the CPU, but ∞ − ∞ or 0 × ∞ for an infinite `x` at any other slope.
            Activation::Leaky(slope) if slope > 0.0 && slope < 1.0 => {
                let positive = B::float_mul_scalar(B::relu(x.clone()), (1.0 - slope).into());
                B::float_add(positive, B::float_mul_scalar(x, slope.into()))
            }
            Activation::Leaky(slope) => B::leaky_relu(x, slope.into()),
            Activation::Elu => {
                // The exponential never sees a positive number, so it cannot overflow.
                let exponential = exp(B::float_clamp_max(x.clone(), 0.0.into()));
                B::float_add(B::float_sub_scalar(exponential, 1.0.into()), B::relu(x))
            }
            Activation::Silu | Activation::Gelu | Activation::Tanh => smooth::value::<B>(activation, x, exp),
        };
        key.into_iter().fold(x, |x, key| Dropout::<B> { probability, x, key }.run())
    }
}

primitive! {
    /// The gradient of [`Activate`]. At 0 it is that of the negative side.
    pub struct ActivationGradient {
        settings { epilogue: Epilogue }
        inputs {
            /// The input, or the output of an activation that keeps the sign.
            x: Float,
            upstream: Float,
            key: Option<Index>,
        }
        output { Float }
    }
}

impl Primitive for ActivationGradient {
    fn outputs(op: &ActivationGradient<Shapes>) -> Meta {
        op.x.clone()
    }
}

impl Steps for ActivationGradient {
    fn steps<B: Execute>(op: ActivationGradient<B>) -> FloatTensor<B> {
        let ActivationGradient { epilogue, x, upstream, key } = op;
        let upstream = pass_back::<B>(epilogue, key, None, upstream);
        match epilogue.activation {
            Activation::Identity => upstream,
            Activation::Relu => B::relu_backward(x, upstream),
            Activation::Leaky(slope) => {
                let sloped = B::float_mul_scalar(upstream.clone(), slope.into());
                B::float_mask_where(upstream, is_not_positive::<B>(x), sloped)
            }
            Activation::Elu => B::float_mul(upstream, exponential::<B>(B::float_clamp_max(x, 0.0.into()))),
            Activation::Silu | Activation::Gelu | Activation::Tanh => {
                B::float_mul(upstream, smooth::slope::<B>(epilogue.activation, x, exponential::<B>))
            }
        }
    }
}

/// Passes a gradient back through an epilogue, or with no `x` through its dropout alone.
pub(super) fn pass_back<B: Execute>(
    epilogue: Epilogue,
    key: Option<IntTensor<B>>,
    x: Option<FloatTensor<B>>,
    upstream: FloatTensor<B>,
) -> FloatTensor<B> {
    match (x, key) {
        (Some(x), key) => ActivationGradient::<B> { epilogue, x, upstream, key }.run(),
        (None, Some(key)) => Dropout::<B> { probability: epilogue.dropout, x: upstream, key }.run(),
        (None, None) => upstream,
    }
}
