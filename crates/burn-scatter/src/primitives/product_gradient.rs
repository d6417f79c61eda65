use super::Sorted;
use super::define::prelude::*;
use crate::arguments::Span;

primitive! {
    /// Gives each element of `src` its slot's `upstream` times the other elements of the slot.
    pub struct ProductGradient {
        settings { span: Span }
        inputs { src: Float, upstream: Float, sorted: Sorted }
        output { Float }
    }
}

impl Primitive for ProductGradient {
    fn outputs(op: &ProductGradient<Shapes>) -> Meta {
        op.src.clone()
    }
}
