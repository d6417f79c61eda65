use super::Csr;
use super::define::prelude::*;
use super::segment_reduce::{Aux, Reduced};
use crate::Reduce;

primitive! {
    /// g-SpMM: for each receiver, reduces the weighted rows of `x` that its edges come from.
    pub struct Propagate {
        settings { reduce: Reduce, aux: Aux }
        inputs { x: Float, incoming: Csr, weight: Option<Float> }
        output { Reduced }
    }
}

impl Primitive for Propagate {
    fn outputs(op: &Propagate<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.x.resized(0, op.incoming.sorted.offsets.len() - 1), op.aux)
    }
}
