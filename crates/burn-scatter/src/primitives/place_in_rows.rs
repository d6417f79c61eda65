use super::define::prelude::*;

primitive! {
    /// `[rows, classes]`, with each value at its normalised label and zeros elsewhere.
    pub struct PlaceInRows {
        settings { classes: usize }
        inputs { values: Float, labels: Index }
        output { Float }
    }
}

impl Primitive for PlaceInRows {
    fn outputs(op: &PlaceInRows<Shapes>) -> Meta {
        op.values.reshaped([op.labels.len(), op.classes])
    }
}
