use burn::backend::Slice;

use super::batch_norm::deviation;
use super::define::prelude::*;
use super::dense::{as_row, as_vector};

primitive! {
    /// The gradients of [`BatchNorm`](super::BatchNorm), from its inputs and the moments that it gave.
    pub struct BatchNormGradient {
        settings { epsilon: f64 }
        inputs { x: Float, gamma: Float, beta: Float, moments: Float, upstream: Float }
        output { BatchNormGradients }
    }
}

tensors! {
    pub struct BatchNormGradients {
        x: Float,
        gamma: Float,
        beta: Float,
    }
}

impl Primitive for BatchNormGradient {
    fn outputs(op: &BatchNormGradient<Shapes>) -> BatchNormGradients<Shapes> {
        BatchNormGradients { x: op.x.clone(), gamma: op.gamma.clone(), beta: op.beta.clone() }
    }
}

impl Steps for BatchNormGradient {
    fn steps<B: Execute>(op: BatchNormGradient<B>) -> BatchNormGradients<B> {
        let BatchNormGradient { epsilon, x, gamma, beta, moments, upstream } = op;
        let share = 1.0 / x.shape()[0] as f64;
        let [mean, variance] =
            [0, 1].map(|row| B::float_slice(moments.clone(), &[Slice::from(row..row + 1), Slice::full()]));
        let (centred, deviation) = (B::float_sub(x, mean), deviation::<B>(variance, epsilon));
        let scale = B::float_div(as_row::<B>(gamma), deviation.clone());
        let passed =
            B::relu_backward(B::float_add(B::float_mul(centred.clone(), scale.clone()), as_row::<B>(beta)), upstream);

        let beta = B::float_sum_dim(passed.clone(), 0);
        let gamma = B::float_div(B::float_sum_dim(B::float_mul(passed.clone(), centred.clone()), 0), deviation.clone());
        // What reaches `x` through its mean and its variance.
        let offset = B::float_mul_scalar(beta.clone(), share.into());
        let slope = B::float_mul_scalar(B::float_div(gamma.clone(), deviation), share.into());
        let x = B::float_mul(B::float_sub(B::float_sub(passed, offset), B::float_mul(centred, slope)), scale);
        BatchNormGradients { x, gamma: as_vector::<B>(gamma), beta: as_vector::<B>(beta) }
    }
}
