use super::define::prelude::*;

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
