//! [`NeighborOps`] for `Autodiff`. Only the distances have a gradient.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, Shape, TensorMetadata};

use super::node::{Node, Parent, Rule};
use crate::Reduce;
use crate::executor::{Execute, Note, Primitives};
use crate::ops::Values::Float;
use crate::ops::{Grouping, NeighborOps, Pairs, Sampling, Scatter, Search, Span};

impl<B: Execute, C: CheckpointStrategy> NeighborOps for Autodiff<B, C> {
    fn first_non_finite(points: FloatTensor<Self>) -> IntTensor<B> {
        B::first_non_finite(points.into_primitive())
    }

    fn find_runs(batch: IntTensor<B>) -> (IntTensor<B>, IntTensor<B>) {
        B::find_runs(batch)
    }

    fn knn(x: FloatTensor<Self>, y: FloatTensor<Self>, search: Search) -> IntTensor<B> {
        B::knn(x.into_primitive(), y.into_primitive(), search)
    }

    fn squared_distances(x: FloatTensor<Self>, y: FloatTensor<Self>, index: IntTensor<B>) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let out = B::squared_distances(node.input(x, true), node.input(y, true), index.clone());
        node.finish(out, DistanceRule::<B> { index })
    }

    fn farthest_points(x: FloatTensor<Self>, sampling: Sampling) -> IntTensor<B> {
        B::farthest_points(x.into_primitive(), sampling)
    }
}

#[derive(Clone, Debug)]
struct DistanceRule<B: Execute> {
    index: IntTensor<B>,
}

impl<B: Execute> Rule<B> for DistanceRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let (x, y) = (&parents[0], &parents[1]);
        let ([queries, k], [points, width]) = (self.index.shape().dims(), y.value().shape().dims());
        if queries * k * width == 0 {
            let zeros = |like: FloatTensor<B>| B::float_zeros(like.shape(), &like.device(), like.dtype().into());
            return parents.iter().map(|parent| parent.gradient(|| zeros(parent.value()))).collect();
        }
        let pairs = Pairs::<B>::new(self.index);
        let weights = B::float_mul_scalar(B::float_mask_fill(upstream, pairs.padding.clone(), 0.0.into()), 2.0.into());
        let weights = B::float_reshape(weights, Shape::new([queries, k, 1]));
        let pulls = B::float_mul(pairs.differences(x.value(), y.value()), weights);
        vec![
            x.gradient(|| B::float_reshape(Primitives::<B>::sum_dim(pulls.clone(), 1), Shape::new([queries, width]))),
            y.gradient(|| {
                let pulls = Float(B::float_reshape(pulls, Shape::new([queries * k, width])));
                let scatter = Scatter { scale: -1.0, ..Scatter::new(Span::along(0), points, Reduce::Sum) };
                Primitives::<B>::reduce(pulls, Grouping::unsorted(pairs.rows), None, scatter, Note::None).0.float()
            }),
        ]
    }
}
