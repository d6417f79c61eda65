use crate::arguments::{Sampling, Search};
use crate::primitives::define::prelude::*;

primitive! {
    /// For each row of `x`, the `k` closest rows of `y`, padded with −1. The points are f32 or f64.
    pub struct Knn {
        settings { search: Search }
        inputs { x: Float, y: Float }
        output { Index }
    }
}

impl Primitive for Knn {
    fn outputs(op: &Knn<Shapes>) -> Meta {
        Meta::positions(0).reshaped([op.x.shape[0], op.search.k])
    }
}

primitive! {
    /// The rows that farthest-point sampling picks. The points are f32 or f64.
    pub struct FarthestPoints {
        settings { sampling: Sampling }
        inputs { x: Float }
        output { Index }
    }
}

impl Primitive for FarthestPoints {
    fn outputs(op: &FarthestPoints<Shapes>) -> Meta {
        Meta::positions(op.sampling.picks.last().map_or(0, |&end| end as usize))
    }
}
