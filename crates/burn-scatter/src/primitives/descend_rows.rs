use burn_scatter_core::Descent;

use super::define::prelude::*;
use super::descend::State;
use super::{Compact, Descend};
use crate::arguments::Values;

primitive! {
    /// Steps row `slots[r]` of a parameter by row `r` of the gradient, which is f32 or f64. Slots may repeat.
    pub struct DescendRows {
        settings { descent: Descent }
        inputs { state: State, gradient: AnyDtype<Float>, slots: Index }
        output { State }
    }
}

impl Primitive for DescendRows {
    fn outputs(op: &DescendRows<Shapes>) -> State<Shapes> {
        op.state.clone()
    }
}

impl Steps for DescendRows {
    fn steps<B: Execute>(op: DescendRows<B>) -> State<B> {
        let DescendRows { descent, state, gradient, slots } = op;
        let (sums, touched) =
            Compact::<B> { count: state.parameter.shape()[0], slots }.coalesce(Values::Float(gradient), 0);
        Descend { descent, state, gradient: sums.float(), touched: Some(touched) }.run()
    }
}
