use super::Sorted;
use super::define::prelude::*;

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
