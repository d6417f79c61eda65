//! Operations on one labelled element in each row.

use crate::primitives::define::prelude::*;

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

primitive! {
    /// The element at each row's normalised label.
    pub struct SelectFromRows {
        inputs { x: Float, labels: Index }
        output { Float }
    }
}

impl Primitive for SelectFromRows {
    fn outputs(op: &SelectFromRows<Shapes>) -> Meta {
        op.x.reshaped([op.labels.len()])
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: SelectFromRows<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, classes, labels) = (Node::<B, C>::new(), op.x.shape()[1], op.labels.clone());
        let x = node.parent(&op.x, false);
        node.finish(op.inner().run(), move |values, pass| {
            pass.give(x, || PlaceInRows::<B> { classes, values, labels }.run())
        })
    }
}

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

primitive! {
    /// Subtracts 1 from the element at each row's normalised label, in place.
    pub struct UpdateInRows {
        inputs { x: Float, labels: Index }
        output { Float }
    }
}

impl Primitive for UpdateInRows {
    fn outputs(op: &UpdateInRows<Shapes>) -> Meta {
        op.x.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: UpdateInRows<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let x = node.parent(&op.x, false);
        node.finish(op.inner().run(), move |upstream, pass| pass.give(x, || upstream))
    }
}
