//! [`SubstituteOps`] for `Autodiff`.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, DType};

use super::node::{Node, Parent, Rule};
use crate::executor::Execute;
use crate::ops::SubstituteOps;

impl<B: Execute, C: CheckpointStrategy> SubstituteOps for Autodiff<B, C> {
    fn cast_positions(positions: IntTensor<B>, dtype: DType) -> IntTensor<B> {
        B::cast_positions(positions, dtype)
    }

    fn exp_f64(x: FloatTensor<Self>) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let out = B::exp_f64(node.input(x, false));
        node.finish(out.clone(), ElementaryRule::<B>::Exp(out))
    }

    fn log_f64(x: FloatTensor<Self>) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let out = B::log_f64(node.input(x, true));
        node.finish(out, ElementaryRule::<B>::Log)
    }
}

#[derive(Clone, Debug)]
enum ElementaryRule<B: Execute> {
    /// Holds the output.
    Exp(FloatTensor<B>),
    Log,
}

impl<B: Execute> Rule<B> for ElementaryRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        vec![Some(match self {
            Self::Exp(out) => B::float_mul(upstream, out),
            Self::Log => B::float_div(upstream, parents[0].value()),
        })]
    }
}
