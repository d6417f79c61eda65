use super::define::prelude::*;
use crate::arguments::Search;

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
