use super::PlaceInRows;
use super::define::prelude::*;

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
