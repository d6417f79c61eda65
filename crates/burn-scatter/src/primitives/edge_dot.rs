use super::define::prelude::*;

primitive! {
    /// g-SDDMM: the dot product of each edge's sender in `x` and receiver in `y`, whole or for each head.
    pub struct EdgeDot {
        settings { per_head: bool }
        inputs { x: Float, y: Float, senders: Index, receivers: Index, won: Option<Won> }
        output { Float }
    }
}

tensors! {
    /// Keeps only the columns in which an edge's weighted message was its receiver's extremum.
    pub struct Won {
        weight: Float,
        extrema: Float,
    }
}

impl<B: Execute> EdgeDot<B> {
    pub fn new(x: FloatTensor<B>, y: FloatTensor<B>, graph: &super::Graph<B>, per_head: bool) -> Self {
        let (senders, receivers) = (graph.senders.nodes.clone(), graph.receivers.nodes.clone());
        Self { per_head, x, y, senders, receivers, won: None }
    }
}

impl Primitive for EdgeDot {
    fn outputs(op: &EdgeDot<Shapes>) -> Meta {
        let edges = op.senders.len();
        if op.per_head { op.x.reshaped([edges, op.x.shape[1]]) } else { op.x.reshaped([edges]) }
    }
}
