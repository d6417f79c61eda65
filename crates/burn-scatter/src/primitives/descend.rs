use burn_scatter_core::{Descent, Moments};

use super::define::prelude::*;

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
