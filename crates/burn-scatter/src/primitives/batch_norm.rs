use super::BatchNormGradient;
use super::define::prelude::*;
use super::dense::as_row;

primitive! {
    /// Batch normalisation in training, in f32 or f64, with the ReLU that follows it.
    pub struct BatchNorm {
        settings { epsilon: f64 }
        inputs { x: Float, gamma: Float, beta: Float }
        output { Normalized }
    }
}

tensors! {
    pub struct Normalized {
        values: Float,
        /// The means of the columns above their variances. No gradient passes through these.
        moments: Float,
    }
}

impl Primitive for BatchNorm {
    fn outputs(op: &BatchNorm<Shapes>) -> Normalized<Shapes> {
        Normalized { values: op.x.clone(), moments: op.x.resized(0, 2) }
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: BatchNorm<Autodiff<B, C>>) -> Normalized<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let (x, gamma, beta) = (node.parent(&op.x, true), node.parent(&op.gamma, true), node.parent(&op.beta, true));
        let epsilon = op.epsilon;
        let Normalized { values, moments } = op.inner().run();
        let constant = FloatTensor::<Autodiff<B, C>>::new(moments.clone());
        let values = node.finish(values, move |upstream, pass| {
            let (x_value, gamma_value, beta_value) = (pass.saved(x), pass.saved(gamma), pass.saved(beta));
            let gradients =
                BatchNormGradient::<B> { epsilon, x: x_value, gamma: gamma_value, beta: beta_value, moments, upstream }
                    .run();
            pass.give(x, || gradients.x);
            pass.give(gamma, || gradients.gamma);
            pass.give(beta, || gradients.beta);
        });
        Normalized { values, moments: constant }
    }
}

impl Steps for BatchNorm {
    fn steps<B: Execute>(op: BatchNorm<B>) -> Normalized<B> {
        let BatchNorm { epsilon, x, gamma, beta } = op;
        // The gradient of a division by a number has the digits of an f32, even in f64.
        let share = 1.0 / x.shape()[0] as f64;
        let mean_of = |rows| B::float_mul_scalar(B::float_sum_dim(rows, 0), share.into());
        let mean = mean_of(x.clone());
        let centred = B::float_sub(x, mean.clone());
        let variance = mean_of(B::float_mul(centred.clone(), centred.clone()));
        let scale = B::float_div(as_row::<B>(gamma), deviation::<B>(variance.clone(), epsilon));
        let values = B::relu(B::float_add(B::float_mul(centred, scale), as_row::<B>(beta)));
        Normalized { values, moments: B::float_detach(B::float_cat(vec![mean, variance], 0)) }
    }
}

pub(super) fn deviation<B: Execute>(variance: FloatTensor<B>, epsilon: f64) -> FloatTensor<B> {
    B::float_sqrt(B::float_add_scalar(variance, epsilon.into()))
}
