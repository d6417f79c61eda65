//! [`LabelOps`] for `Autodiff`.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, TensorMetadata};

use super::node::{Node, Parent, Rule};
use crate::executor::{Execute, Op, Primitives};
use crate::ops::LabelOps;
use crate::ops::Values::{Float, Int};

impl<B: Execute, C: CheckpointStrategy> LabelOps for Autodiff<B, C> {
    fn normalize_labels(labels: IntTensor<B>, classes: usize) -> IntTensor<B> {
        B::normalize_labels(labels, classes)
    }

    fn update_scalar_in_rows(x: FloatTensor<Self>, labels: IntTensor<B>) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let out = B::update_scalar_in_rows(node.input(x, false), labels);
        node.finish(out, UpdateRule)
    }

    fn select_scalar_from_rows(x: FloatTensor<Self>, labels: IntTensor<B>) -> FloatTensor<Self> {
        let classes = x.shape()[1];
        let mut node = Node::<B, C>::new();
        let out = B::select_scalar_from_rows(node.input(x, false), labels.clone());
        node.finish(out, SelectRule::<B> { labels, classes })
    }
}

#[derive(Clone, Debug)]
struct UpdateRule;

impl<B: Execute> Rule<B> for UpdateRule {
    fn gradients(self, upstream: FloatTensor<B>, _: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        vec![Some(upstream)]
    }
}

#[derive(Clone, Debug)]
struct SelectRule<B: Execute> {
    labels: IntTensor<B>,
    classes: usize,
}

impl<B: Execute> Rule<B> for SelectRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, _: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let op = Op::PlaceInRows { classes: self.classes };
        vec![Some(Primitives::<B>::single(op, [Float(upstream), Int(self.labels)]).float())]
    }
}
