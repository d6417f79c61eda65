use super::define::prelude::*;
use super::dense::as_vector;

primitive! {
    /// The gradients of [`Affine`](super::Affine) for its weight and, if asked, its bias.
    pub struct AffineGradient {
        settings { with_bias: bool }
        inputs { x: Float, upstream: Float }
        output { AffineGradients }
    }
}

tensors! {
    pub struct AffineGradients {
        weight: Float,
        bias: Option<Float>,
    }
}

impl Primitive for AffineGradient {
    fn outputs(op: &AffineGradient<Shapes>) -> AffineGradients<Shapes> {
        let (inputs, outputs) = (op.x.shape[1], op.upstream.shape[1]);
        AffineGradients {
            weight: op.x.reshaped([inputs, outputs]),
            bias: op.with_bias.then(|| op.x.reshaped([outputs])),
        }
    }
}

impl Steps for AffineGradient {
    fn steps<B: Execute>(op: AffineGradient<B>) -> AffineGradients<B> {
        let bias = op.with_bias.then(|| as_vector::<B>(B::float_sum_dim(op.upstream.clone(), 0)));
        AffineGradients { weight: B::float_matmul(B::float_transpose(op.x), op.upstream), bias }
    }
}
