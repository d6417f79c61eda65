use super::define::prelude::*;

primitive! {
    /// The position of the first NaN or infinity, or else −1.
    pub struct FirstNonFinite {
        inputs { points: Float }
        output { Index }
    }
}

impl Primitive for FirstNonFinite {
    fn outputs(_: &FirstNonFinite<Shapes>) -> Meta {
        Meta::positions(1)
    }
}
