use burn_scatter_core::Curve;

use super::Sorted;
use super::centre::Centres;
use super::define::prelude::*;
use super::segment_reduce::{Aux, Reduced};
use crate::arguments::Scatter;

primitive! {
    /// The sum or mean, in each slot, of the terms that [`Centre`](super::Centre) would write out.
    pub struct CentredSum {
        settings { scatter: Scatter, curve: Curve, aux: Aux }
        inputs { src: Float, slots: Index, sorted: Sorted, centres: Centres }
        output { Reduced }
    }
}

impl Primitive for CentredSum {
    fn outputs(op: &CentredSum<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.src.resized(op.scatter.span.dim, op.scatter.size), op.aux)
    }
}
