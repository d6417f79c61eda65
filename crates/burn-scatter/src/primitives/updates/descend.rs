use burn_scatter_core::{Descent, Moments};

use super::Compact;
use crate::primitives::define::prelude::*;

primitive! {
    /// One step of Adam or a relative, in place. With `touched`, the gradient has a row for each slot listed.
    pub struct Descend {
        settings { descent: Descent }
        inputs { state: State, gradient: AnyDtype<Float>, touched: Option<Index> }
        output { State }
    }
}

tensors! {
    /// A parameter, and its moments in the type that arithmetic on it is done in.
    pub struct State {
        parameter: AnyDtype<Float>,
        moments: Moments<Float>,
    }
}

impl Primitive for Descend {
    fn outputs(op: &Descend<Shapes>) -> State<Shapes> {
        op.state.clone()
    }
}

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
