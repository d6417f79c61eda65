use burn_scatter_core::{Activation, Epilogue};

use super::{Activate, ActivationGradient, ColumnSums};
use crate::primitives::define::prelude::*;

primitive! {
    /// `epilogue((x − mean) / √(variance + epsilon) · gamma + beta)`, for a matrix in f32 or f64.
    pub struct Normalize {
        settings { norm: Norm }
        inputs { x: Float, tables: Tables }
        output { Float }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Norm {
    pub statistics: Statistics,
    pub epsilon: f64,
    pub epilogue: Epilogue,
}

/// Where the mean and the variance come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Statistics {
    /// They are given, and are those of the columns of `x`.
    Batch,
    /// They are given, and are constants.
    Running,
    /// Each row has its own.
    Layer,
}

tensors! {
    pub struct Tables {
        gamma: Float,
        beta: Float,
        /// The means of the columns above their variances.
        moments: Option<Float>,
        key: Option<Index>,
    }
}

impl Primitive for Normalize {
    fn outputs(op: &Normalize<Shapes>) -> Meta {
        op.x.clone()
    }

    /// It keeps `x` alone, and works out again what the epilogue was given.
    fn record<B: Execute, C: CheckpointStrategy>(op: Normalize<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, inputs) = (Node::<B, C>::new(), [&op.x, &op.tables.gamma, &op.tables.beta]);
        let tracked = inputs.iter().any(|input| input.is_tracked());
        let [x, gamma, beta] = inputs.map(|input| node.parent(input, tracked));
        node.gates(op.norm.epilogue.activation == Activation::Relu);
        let op = op.inner();
        let (norm, moments, key) = (op.norm, op.tables.moments.clone(), op.tables.key.clone());
        node.finish(op.run(), move |upstream, pass| {
            let tables = Tables { gamma: pass.take(gamma), beta: pass.take(beta), moments, key };
            let gradients = NormalizeGradient::<B> { norm, x: pass.take(x), upstream, tables }.run();
            pass.give(x, || gradients.x);
            pass.give(gamma, || gradients.gamma);
            pass.give(beta, || gradients.beta);
        })
    }
}

impl Steps for Normalize {
    fn steps<B: Execute>(op: Normalize<B>) -> FloatTensor<B> {
        let Normalize { norm, x, tables } = op;
        let x = tables.scale_and_shift(tables.standardize(x, norm.epsilon).0);
        <Activate>::steps::<B>(Activate { epilogue: norm.epilogue, x, key: tables.key })
    }
}

impl<B: Execute> Tables<B> {
    /// `(x − mean) / deviation`, and the deviation.
    fn standardize(&self, x: FloatTensor<B>, epsilon: f64) -> (FloatTensor<B>, FloatTensor<B>) {
        let [mean, variance] = match &self.moments {
            Some(given) => [0, 1].map(|row| B::float_slice(given.clone(), &[Slice::from(row..row + 1), Slice::full()])),
            None => moments::<B>(x.clone(), 1),
        };
        let deviation = B::float_sqrt(B::float_add_scalar(variance, epsilon.into()));
        (B::float_div(B::float_sub(x, mean), deviation.clone()), deviation)
    }

    fn scale_and_shift(&self, standard: FloatTensor<B>) -> FloatTensor<B> {
        B::float_add(B::float_mul(standard, as_row::<B>(self.gamma.clone())), as_row::<B>(self.beta.clone()))
    }
}

primitive! {
    /// The gradients of [`Normalize`], from its inputs.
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

primitive! {
    /// The means of a matrix's columns above their variances, in f32 or f64.
    pub struct ColumnMoments {
        inputs { x: Float }
        output { Float }
    }
}

impl Primitive for ColumnMoments {
    fn outputs(op: &ColumnMoments<Shapes>) -> Meta {
        op.x.resized(0, 2)
    }

    /// A constant, since the backward pass of [`Normalize`] accounts for it.
    fn record<B: Execute, C: CheckpointStrategy>(op: ColumnMoments<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        FloatTensor::<Autodiff<B, C>>::new(op.inner().run())
    }
}

impl Steps for ColumnMoments {
    fn steps<B: Execute>(op: ColumnMoments<B>) -> FloatTensor<B> {
        B::float_cat(moments::<B>(op.x, 0).into(), 0)
    }
}
