use super::{Groups, SegmentReduce, Spread};
use crate::primitives::define::prelude::*;

primitive! {
    /// A plain [`Spread`] of `src` along `dim`, with a backward pass. Only that pass uses the rows' order.
    pub struct IndexSelect {
        settings { dim: usize }
        inputs { src: Number, groups: Groups }
        output { Number }
    }
}

impl Primitive for IndexSelect {
    fn outputs(op: &IndexSelect<Shapes>) -> Meta {
        op.src.resized(op.dim, op.groups.slots.len())
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: IndexSelect<Autodiff<B, C>>) -> Values<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let Some(src) = op.src.as_float().map(|src| node.parent(src, false)) else {
            return Values::Int(op.inner().run().int());
        };
        let op = op.inner();
        let (scatter, groups) =
            (Scatter::new(Span::along(op.dim), op.src.shape()[op.dim], Reduce::Sum), op.groups.clone());
        Values::Float(node.finish(op.run().float(), move |upstream, pass| {
            pass.give(src, || SegmentReduce::of_floats(upstream, groups, scatter))
        }))
    }
}

impl Steps for IndexSelect {
    fn steps<B: Execute>(op: IndexSelect<B>) -> Values<B> {
        let len = op.groups.slots.shape().num_elements();
        Spread::new(op.src, op.groups.slots, Span::along(op.dim), len).run()
    }
}
