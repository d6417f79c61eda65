//! [`DenseOps`] for `Autodiff`.

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn_scatter_cpu::dense::Activation;

use super::node::{Node, Parent, Rule};
use crate::executor::{Execute, Normalization, fused};
use crate::ops::{DenseOps, MaybeValues};

impl<B: Execute, C: CheckpointStrategy> DenseOps for Autodiff<B, C> {
    fn fused_affine(x: FloatTensor<Self>, weight: FloatTensor<Self>, bias: MaybeValues<Self>) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let (x, weight) = (node.input(x, true), node.input(weight, true));
        let bias = bias.into_option().map(|bias| node.input(bias.float(), false));
        node.finish(fused::<B>().affine(x, weight, bias), AffineRule)
    }

    fn fused_activation(x: FloatTensor<Self>, activation: Activation) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let out = B::fused_activation(node.input(x, true), activation);
        node.finish(out, activation)
    }

    fn column_moments(x: FloatTensor<Self>) -> FloatTensor<Self> {
        FloatTensor::<Self>::new(B::column_moments(x.into_primitive()))
    }

    fn fused_normalization(
        x: FloatTensor<Self>,
        moments: FloatTensor<Self>,
        gamma: FloatTensor<Self>,
        beta: FloatTensor<Self>,
        epsilon: f64,
    ) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let (x, gamma, beta) = (node.input(x, true), node.input(gamma, false), node.input(beta, false));
        let normalization = Normalization::<B> { moments: moments.into_primitive(), gamma, beta, epsilon };
        node.finish(fused::<B>().normalize(normalization.clone(), x), normalization)
    }
}

/// The parents are `x`, the weight and, perhaps, the bias.
#[derive(Clone, Debug)]
struct AffineRule;

impl<B: Execute> Rule<B> for AffineRule {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let (x, weight) = (&parents[0], &parents[1]);
        let mut gradients =
            vec![x.gradient(|| fused::<B>().affine(upstream.clone(), B::float_transpose(weight.value()), None))];
        if parents[1..].iter().any(|parent| parent.needs_gradient) {
            gradients.extend(fused::<B>().affine_gradient(x.value(), upstream).map(Some));
        }
        gradients
    }
}

impl<B: Execute> Rule<B> for Activation {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        vec![Some(fused::<B>().activation_gradient(self, parents[0].value(), upstream))]
    }
}

impl<B: Execute> Rule<B> for Normalization<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        fused::<B>().normalize_gradient(self, parents[0].value(), upstream).map(Some).into()
    }
}
