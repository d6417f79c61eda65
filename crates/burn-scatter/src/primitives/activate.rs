use burn_scatter_core::Activation;

use super::ActivationGradient;
use super::centre::exponential;
use super::define::prelude::*;

primitive! {
    /// The activation of each element.
    pub struct Activate {
        settings { activation: Activation }
        inputs { x: Float }
        output { Float }
    }
}

impl Primitive for Activate {
    fn outputs(op: &Activate<Shapes>) -> Meta {
        op.x.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Activate<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, activation) = (Node::<B, C>::new(), op.activation);
        let x = node.parent(&op.x, true);
        node.finish(op.inner().run(), move |upstream, pass| {
            pass.give(x, || ActivationGradient::<B> { activation, x: pass.saved(x), upstream }.run())
        })
    }
}

impl Steps for Activate {
    fn steps<B: Execute>(op: Activate<B>) -> FloatTensor<B> {
        op.steps_with(exponential::<B>)
    }
}

impl<B: Execute> Activate<B> {
    /// The steps, which are Burn's operations but for `exp`.
    pub fn steps_with(self, exp: fn(FloatTensor<B>) -> FloatTensor<B>) -> FloatTensor<B> {
        let x = self.x;
        match self.activation {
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
        }
    }
}
