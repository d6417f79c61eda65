use super::Csr;
use super::define::prelude::*;

primitive! {
    /// The gradient of a minimum or maximum [`Propagate`](super::Propagate) for `x`: each sender sums the
    /// weighted `shares` of the receivers whose `extrema` its message equals.
    pub struct ExtremumGradient {
        inputs { x: Float, extrema: Float, shares: Float, outgoing: Csr, weight: Option<Float> }
        output { Float }
    }
}

impl Primitive for ExtremumGradient {
    fn outputs(op: &ExtremumGradient<Shapes>) -> Meta {
        op.x.clone()
    }
}
