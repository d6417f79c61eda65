//! [`DropoutOps`] for `Autodiff`. The backward pass makes the mask again from the key.

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::node::{Node, Parent, Rule};
use crate::executor::Execute;
use crate::ops::DropoutOps;

impl<B: Execute, C: CheckpointStrategy> DropoutOps for Autodiff<B, C> {
    fn keyed_dropout(x: FloatTensor<Self>, key: IntTensor<B>, probability: f64) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let out = B::keyed_dropout(node.input(x, false), key.clone(), probability);
        node.finish(out, DropoutRule::<B> { key, probability })
    }
}

#[derive(Clone, Debug)]
struct DropoutRule<B: Execute> {
    key: IntTensor<B>,
    probability: f64,
}

impl<B: Execute> Rule<B> for DropoutRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, _: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        vec![Some(B::keyed_dropout(upstream, self.key, self.probability))]
    }
}
