use super::define::prelude::*;
use super::dense::{as_row, mean_dim};
use super::normalize::{Norm, Statistics, Tables};
use super::{ActivationGradient, ColumnSums};

primitive! {
    /// The gradients of [`Normalize`](super::Normalize), from its inputs.
    pub struct NormalizeGradient {
        settings { norm: Norm }
        inputs { x: Float, upstream: Float, tables: Tables }
        output { NormalizeGradients }
    }
}

tensors! {
    pub struct NormalizeGradients {
        x: Float,
        gamma: Float,
        beta: Float,
    }
}

impl Primitive for NormalizeGradient {
    fn outputs(op: &NormalizeGradient<Shapes>) -> NormalizeGradients<Shapes> {
        NormalizeGradients { x: op.x.clone(), gamma: op.tables.gamma.clone(), beta: op.tables.beta.clone() }
    }
}

impl Steps for NormalizeGradient {
    fn steps<B: Execute>(op: NormalizeGradient<B>) -> NormalizeGradients<B> {
        let NormalizeGradient { norm: Norm { statistics, epsilon, epilogue }, x, upstream, tables } = op;
        let (standard, deviation) = tables.standardize(x, epsilon);
        let x = tables.scale_and_shift(standard.clone());
        let passed = ActivationGradient::<B> { epilogue, x, upstream, key: tables.key }.run();
        let [gamma, beta] =
            [B::float_mul(passed.clone(), standard.clone()), passed.clone()].map(|x| ColumnSums::<B> { x }.run());

        let mut scaled = B::float_mul(passed, as_row::<B>(tables.gamma));
        if statistics != Statistics::Running {
            // What reaches `x` through its mean, and through its variance.
            let dim = usize::from(statistics == Statistics::Layer);
            let offset = mean_dim::<B>(scaled.clone(), dim);
            let slope = mean_dim::<B>(B::float_mul(scaled.clone(), standard.clone()), dim);
            scaled = B::float_sub(B::float_sub(scaled, offset), B::float_mul(standard, slope));
        }
        NormalizeGradients { x: B::float_div(scaled, deviation), gamma, beta }
    }
}
