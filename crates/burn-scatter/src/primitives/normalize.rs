use burn::backend::Slice;
use burn_scatter_core::Epilogue;
use serde::{Deserialize, Serialize};

use super::define::prelude::*;
use super::dense::{as_row, moments};
use super::{Activate, NormalizeGradient};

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
    pub(super) fn standardize(&self, x: FloatTensor<B>, epsilon: f64) -> (FloatTensor<B>, FloatTensor<B>) {
        let [mean, variance] = match &self.moments {
            Some(given) => [0, 1].map(|row| B::float_slice(given.clone(), &[Slice::from(row..row + 1), Slice::full()])),
            None => moments::<B>(x.clone(), 1),
        };
        let deviation = B::float_sqrt(B::float_add_scalar(variance, epsilon.into()));
        (B::float_div(B::float_sub(x, mean), deviation.clone()), deviation)
    }

    pub(super) fn scale_and_shift(&self, standard: FloatTensor<B>) -> FloatTensor<B> {
        B::float_add(B::float_mul(standard, as_row::<B>(self.gamma.clone())), as_row::<B>(self.beta.clone()))
    }
}
