use super::define::prelude::*;
use super::linear::Term;

primitive! {
    /// `xᵀ · upstream`: the gradient of a weight in a [`Linear`](super::Linear).
    pub struct WeightGradient {
        inputs { x: Float, upstream: Float }
        output { Float }
    }
}

impl Primitive for WeightGradient {
    fn outputs(op: &WeightGradient<Shapes>) -> Meta {
        op.x.reshaped([op.x.shape[1], op.upstream.shape[1]])
    }
}

impl Steps for WeightGradient {
    fn steps<B: Execute>(op: WeightGradient<B>) -> FloatTensor<B> {
        Term::<B> { x: B::float_transpose(op.x), weight: op.upstream }.multiply()
    }
}
