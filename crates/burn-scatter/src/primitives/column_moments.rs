use super::define::prelude::*;
use super::dense::moments;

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

    /// A constant, since the backward pass of [`Normalize`](super::Normalize) accounts for it.
    fn record<B: Execute, C: CheckpointStrategy>(op: ColumnMoments<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        FloatTensor::<Autodiff<B, C>>::new(op.inner().run())
    }
}

impl Steps for ColumnMoments {
    fn steps<B: Execute>(op: ColumnMoments<B>) -> FloatTensor<B> {
        B::float_cat(moments::<B>(op.x, 0).into(), 0)
    }
}
