use super::define::prelude::*;

primitive! {
    /// Each label as a class, as −1 if it is masked, or else as −2.
    pub struct NormalizeLabels {
        settings { classes: usize }
        inputs { labels: Int }
        output { Index }
    }
}

impl Primitive for NormalizeLabels {
    fn outputs(op: &NormalizeLabels<Shapes>) -> Meta {
        Meta::positions(op.labels.len())
    }
}
