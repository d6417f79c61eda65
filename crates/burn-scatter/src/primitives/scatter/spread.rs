use crate::primitives::define::prelude::*;

primitive! {
    /// A gather: gives each of `len` rows its slot's row of the table, times `scale`.
    ///
    /// With `equal` or `winners`, only the elements that they choose get it, unscaled, and the others get 0.
    ///
    /// This is the kernel, which has no backward pass. [`IndexSelect`](super::IndexSelect) is the plain gather with one.
    pub struct Spread {
        settings { span: Span, len: usize, scale: f64 }
        inputs { table: Number, slots: Index, equal: Option<Extrema>, winners: Option<Index> }
        output { Number }
    }
}

tensors! {
    /// Chooses the elements of `src` that equal their slot's extremum.
    pub struct Extrema {
        src: Float,
        extrema: Float,
    }
}

impl<B: Execute> Spread<B> {
    pub fn new(table: Values<B>, slots: IntTensor<B>, span: Span, len: usize) -> Self {
        Self { span, len, scale: 1.0, table, slots, equal: None, winners: None }
    }
}

impl Primitive for Spread {
    fn outputs(op: &Spread<Shapes>) -> Meta {
        op.table.resized(op.span.dim, op.len)
    }
}
