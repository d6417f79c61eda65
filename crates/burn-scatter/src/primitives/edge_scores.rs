use super::define::prelude::*;
use super::{EdgeDot, Graph, MessagePassing};

primitive! {
    /// [`EdgeDot`] over the last dim, with the orders that its gradient needs.
    pub struct EdgeScores {
        inputs { x: Float, y: Float, graph: Graph }
        output { Float }
    }
}

impl Primitive for EdgeScores {
    fn outputs(op: &EdgeScores<Shapes>) -> Meta {
        let edges = op.graph.senders.nodes.len();
        if op.x.shape.len() > 2 { op.x.reshaped([edges, op.x.shape[1]]) } else { op.x.reshaped([edges]) }
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: EdgeScores<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let (x, y) = (node.parent(&op.x, op.y.is_tracked()), node.parent(&op.y, op.x.is_tracked()));
        let op = op.inner();
        let (graph, senders, receivers) = (op.graph.clone(), op.x.shape()[0], op.y.shape()[0]);
        node.finish(op.run(), move |upstream, pass| {
            let weight = Some(upstream);
            pass.give(x, || MessagePassing::sum(pass.saved(y), weight.clone(), graph.clone().reversed(), senders));
            pass.give(y, || MessagePassing::sum(pass.saved(x), weight, graph, receivers));
        })
    }
}

impl Steps for EdgeScores {
    fn steps<B: Execute>(op: EdgeScores<B>) -> FloatTensor<B> {
        let per_head = op.x.rank() > 2;
        EdgeDot::new(op.x, op.y, &op.graph, per_head).run()
    }
}
