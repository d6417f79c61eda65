use super::accumulate::Gradient;
use super::define::prelude::*;
use super::{Accumulate, Compact};
use crate::arguments::{Formula, Values};

primitive! {
    /// Adds the rows of `update` along `dim`, times the factor or else the constant, to their slots of the state.
    pub struct SparseAccumulate {
        settings { constant: f64, dim: usize }
        inputs {
            state: Number,
            update: AnyDtype<Number>,
            factor: Option<AnyDtype<Number>>,
            slots: Index,
        }
        output { Number }
    }
}

impl Primitive for SparseAccumulate {
    fn outputs(op: &SparseAccumulate<Shapes>) -> Meta {
        op.state.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: SparseAccumulate<Autodiff<B, C>>) -> Values<Autodiff<B, C>> {
        let Values::Float(state) = &op.state else { return Values::Int(op.inner().run().int()) };
        let (mut node, rows) = (Node::<B, C>::new(), Some((op.slots.clone(), op.dim)));
        let gradient =
            Gradient::new(&mut node, Formula::DampenedAdd, state, Some(&op.update), (op.factor.as_ref(), op.constant));
        Values::Float(node.finish(op.inner().run().float(), move |upstream, pass| gradient.give(upstream, rows, pass)))
    }
}

impl Steps for SparseAccumulate {
    fn steps<B: Execute>(op: SparseAccumulate<B>) -> Values<B> {
        let SparseAccumulate { constant, dim, state, update, factor, slots } = op;
        let (sums, touched) = Compact::<B> { count: state.shape()[dim], slots }.coalesce(update, dim);
        let (formula, update, touched) = (Formula::DampenedAdd, Some(sums), Some(touched));
        Accumulate::<B> { formula, constant, dim, state, update, factor, touched }.run()
    }
}
