use burn::backend::get_device_settings;

use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Groups, SegmentReduce, Spread, sum_dim};

primitive! {
    /// The squared distance from each row of `x` to its `[queries, k]` rows of `y`, with +∞ where the index is −1.
    pub struct SquaredDistances {
        inputs { x: Float, y: Float, index: Index }
        output { Float }
    }
}

impl Primitive for SquaredDistances {
    fn outputs(op: &SquaredDistances<Shapes>) -> Meta {
        Meta { dtype: op.x.dtype, ..op.index.clone() }
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: SquaredDistances<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, index) = (Node::<B, C>::new(), op.index.clone());
        let (x, y) = (node.parent(&op.x, true), node.parent(&op.y, true));
        node.finish(op.inner().run(), move |upstream, pass| {
            let ([queries, k], [points, width]) = (index.shape().dims(), pass.saved(y).shape().dims());
            if queries * k * width == 0 {
                return [x, y].into_iter().for_each(|end| pass.give(end, || zeros_like::<B>(&pass.saved(end))));
            }
            let pairs = Pairs::<B>::new(index);
            let weights =
                B::float_mul_scalar(B::float_mask_fill(upstream, pairs.padding.clone(), 0.0.into()), 2.0.into());
            let weights = B::float_reshape(weights, Shape::new([queries, k, 1]));
            let pulls = B::float_mul(pairs.differences(pass.saved(x), pass.saved(y)), weights);
            pass.give(x, || B::float_reshape(sum_dim::<B>(pulls.clone(), 1), Shape::new([queries, width])));
            pass.give(y, || {
                let pulls = reshape::<B, 2>(pulls, [queries * k, width]);
                let scatter = Scatter { scale: -1.0, ..Scatter::new(Span::along(0), points, Reduce::Sum) };
                SegmentReduce::of_floats(pulls, Groups::<B>::unsorted(pairs.rows), scatter)
            });
        })
    }
}

impl Steps for SquaredDistances {
    fn steps<B: Execute>(op: SquaredDistances<B>) -> FloatTensor<B> {
        let SquaredDistances { x, y, index } = op;
        let shape = index.shape();
        if shape.num_elements() == 0 {
            return B::float_zeros(shape, &x.device(), x.dtype().into());
        }
        let pairs = Pairs::<B>::new(index);
        let sums = match x.shape()[1] {
            0 => B::float_zeros(shape, &x.device(), x.dtype().into()),
            _ => {
                let differences = pairs.differences(x, y);
                B::float_reshape(B::float_sum_dim(B::float_mul(differences.clone(), differences), 2), shape)
            }
        };
        B::float_mask_fill(sums, pairs.padding, f64::INFINITY.into())
    }
}

/// Queries with their neighbours, of which there is at least one.
struct Pairs<B: Execute> {
    /// `[queries, k]`, with row 0 in place of the padding, which must never reach a scatter.
    rows: IntTensor<B>,
    padding: BoolTensor<B>,
}

impl<B: Execute> Pairs<B> {
    fn new(index: IntTensor<B>) -> Self {
        let padding = B::int_lower_elem(index.clone(), 0.into(), get_device_settings::<B>(&index.device()).bool_dtype);
        Self { rows: B::int_clamp_min(index, 0.into()), padding }
    }

    /// `[queries, k, width]`: each query less each of its neighbours.
    fn differences(&self, x: FloatTensor<B>, y: FloatTensor<B>) -> FloatTensor<B> {
        let ([queries, k], width) = (self.rows.shape().dims(), x.shape()[1]);
        let neighbors = Spread::<B>::new(Values::Float(y), self.rows.clone(), Span::along(0), queries * k).run();
        B::float_sub(reshape::<B, 3>(x, [queries, 1, width]), reshape::<B, 3>(neighbors.float(), [queries, k, width]))
    }
}
