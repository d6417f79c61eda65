use burn_scatter_core::Activation;

use super::centre::exponential;
use super::define::prelude::*;
use super::dense::is_not_positive;

primitive! {
    /// The gradient of [`Activate`](super::Activate). At 0 it is that of the negative side.
    pub struct ActivationGradient {
        settings { activation: Activation }
        inputs { x: Float, upstream: Float }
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
        let ActivationGradient { activation, x, upstream } = op;
        match activation {
            Activation::Relu => B::relu_backward(x, upstream),
            Activation::Leaky(slope) => {
                let sloped = B::float_mul_scalar(upstream.clone(), slope.into());
                B::float_mask_where(upstream, is_not_positive::<B>(x), sloped)
            }
            Activation::Elu => B::float_mul(upstream, exponential::<B>(B::float_clamp_max(x, 0.0.into()))),
        }
    }
}
