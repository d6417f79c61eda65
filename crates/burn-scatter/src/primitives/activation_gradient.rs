use burn::backend::tensor::IntTensor;
use burn_scatter_core::{Activation, Epilogue};

use super::Dropout;
use super::centre::exponential;
use super::define::prelude::*;
use super::dense::is_not_positive;

primitive! {
    /// The gradient of [`Activate`](super::Activate). At 0 it is that of the negative side.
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
