use super::define::prelude::*;

primitive! {
    /// Divides a gradient, in f32 or f64, by the number of elements that share it, where there are any.
    pub struct Share {
        inputs { gradient: Float, counts: Index }
        output { Float }
    }
}

impl Primitive for Share {
    fn outputs(op: &Share<Shapes>) -> Meta {
        op.gradient.clone()
    }
}
