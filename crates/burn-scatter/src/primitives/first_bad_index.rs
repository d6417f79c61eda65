use super::define::prelude::*;

primitive! {
    /// The position of the first value outside `0..size`, or outside `-size..size` if it `wraps`, or else −1.
    pub struct FirstBadIndex {
        settings { size: usize, wraps: bool }
        inputs { index: Int }
        output { Index }
    }
}

impl Primitive for FirstBadIndex {
    fn outputs(_: &FirstBadIndex<Shapes>) -> Meta {
        Meta::positions(1)
    }
}
