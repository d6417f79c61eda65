//! Rows in the order of their slots.

use crate::primitives::define::prelude::*;

primitive! {
    /// Sorts rows, stably, by their slots, which are below `count`.
    pub struct Sort {
        settings { count: usize }
        inputs { slots: Index }
        output { Sorted }
    }
}

impl Primitive for Sort {
    fn outputs(op: &Sort<Shapes>) -> Sorted<Shapes> {
        Sorted { order: Meta::positions(op.slots.len()), offsets: Meta::positions(op.count + 1) }
    }
}

tensors! {
    /// Rows or edges in the stable order of their slots.
    pub struct Sorted {
        order: Index,
        /// Where each slot starts in `order`, and where the last ends.
        offsets: Index,
    }

    /// The slot of every row, and their order if that is known already.
    pub struct Groups {
        slots: Index,
        sorted: Option<Sorted>,
    }
}

impl<B: Execute> Groups<B> {
    pub fn unsorted(slots: IntTensor<B>) -> Self {
        Self { slots, sorted: None }
    }

    /// Sorts the rows of `count` slots, unless that is done.
    pub fn into_sorted(self, count: usize) -> Sorted<B> {
        self.sorted.unwrap_or_else(|| Sort::<B> { count, slots: self.slots }.run())
    }
}
