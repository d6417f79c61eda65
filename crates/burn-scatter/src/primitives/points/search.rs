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

primitive! {
    /// For each query, the `k` items with the largest inner products. Both are f32, and neither they nor `k` are empty.
    /// Only the CPU and GPUs get it.
    pub struct BestItems {
        settings { k: usize }
        inputs { queries: Float, items: Float, known: Option<Known> }
        output { Ranked }
    }
}

tensors! {
    /// The items that each query must not get: where its own start, and all of them, ascending for each.
    pub struct Known {
        offsets: Index,
        items: Index,
    }

    /// The rows are padded with −1 and −∞.
    pub struct Ranked {
        index: Index,
        scores: Float,
        /// The bits of the largest magnitude among the queries, and among the items. The rest means nothing unless they
        /// show that every score is finite.
        largest: Index,
    }
}

impl Primitive for BestItems {
    fn outputs(op: &BestItems<Shapes>) -> Ranked<Shapes> {
        let shape = [op.queries.shape[0], op.k];
        Ranked {
            index: Meta::positions(0).reshaped(shape),
            scores: op.queries.reshaped(shape),
            largest: Meta::positions(2),
        }
    }
}
