use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Groups, SegmentReduce, Sorted};

primitive! {
    /// A sort that lists only the slots that have rows, so that its cost follows the index and not `count`.
    pub struct Compact {
        settings { count: usize }
        inputs { slots: Index }
        output { Compacted }
    }
}

tensors! {
    pub struct Compacted {
        /// The rank of each row's slot among those that have rows.
        ranks: Index,
        sorted: Sorted,
        /// The slot of each rank, and then padding.
        touched: Index,
    }
}

impl<B: Execute> Compact<B> {
    /// Sums the rows along `dim` that share a slot, with no rounding to a half type. Returns a row
    /// for each slot that has any, and the list of those slots.
    pub fn coalesce(self, rows: Values<B>, dim: usize) -> (Values<B>, IntTensor<B>) {
        let Compacted { ranks, sorted, touched } = self.run();
        let scatter = Scatter::new(Span::along(dim), touched.shape()[0], Reduce::Sum);
        let groups = Groups { slots: ranks, sorted: Some(sorted) };
        (SegmentReduce::new(rows.map_float(widen::<B>), groups, scatter).run().values, touched)
    }
}

impl Primitive for Compact {
    fn outputs(op: &Compact<Shapes>) -> Compacted<Shapes> {
        let (rows, most) = (Meta::positions(op.slots.len()), op.slots.len().min(op.count));
        let sorted = Sorted { order: rows.clone(), offsets: Meta::positions(most + 1) };
        Compacted { ranks: rows, sorted, touched: Meta::positions(most) }
    }
}
