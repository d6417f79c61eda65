use crate::gates::is_gated;
use crate::primitives::define::prelude::*;

primitive! {
    /// Dropout whose mask is a hash of the key and of each position, so that it is never stored.
    pub struct Dropout {
        settings { probability: f64 }
        inputs { x: Float, key: Index }
        output { Float }
    }
}

impl Primitive for Dropout {
    fn outputs(op: &Dropout<Shapes>) -> Meta {
        op.x.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Dropout<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, probability, key) = (Node::<B, C>::new(), op.probability, op.key.clone());
        let x = node.parent(&op.x, false);
        node.gates(is_gated(op.x.id()));
        node.finish(op.inner().run(), move |upstream, pass| {
            pass.give(x, || Dropout::<B> { probability, x: upstream, key }.run())
        })
    }
}
