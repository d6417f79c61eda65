use burn_scatter_core::{Activation, Epilogue};

use super::Dropout;
use super::activation_gradient::pass_back;
use super::centre::exponential;
use super::define::prelude::*;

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
    pub fn steps_with(self, exp: fn(FloatTensor<B>) -> FloatTensor<B>) -> FloatTensor<B> {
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
        };
        key.into_iter().fold(x, |x, key| Dropout::<B> { probability, x, key }.run())
    }
}
