use super::define::prelude::*;
use crate::arguments::Sampling;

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
