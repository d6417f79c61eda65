//! Message passing and the dot products of edges, each of which is the other's gradient.

use super::{Csr, Graph};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Aux, Reduced, Share, needs_f32};

primitive! {
    /// g-SpMM: for each receiver, reduces the weighted rows of `x` that its edges come from.
    ///
    /// This is the kernel, which needs sorted edges and has no backward pass. [`MessagePassing`] adds both.
    pub struct Propagate {
        settings { reduce: Reduce, aux: Aux }
        inputs { x: Float, incoming: Csr, weight: Option<Float> }
        output { Reduced }
    }
}

impl Primitive for Propagate {
    fn outputs(op: &Propagate<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.x.resized(0, op.incoming.sorted.offsets.len() - 1), op.aux)
    }
}

primitive! {
    /// [`Propagate`] with a backward pass, into `size` receivers, along edges that may not be sorted yet.
    pub struct MessagePassing {
        settings { size: usize, reduce: Reduce }
        inputs { x: Float, weight: Option<Float>, graph: Graph }
        output { Float }
    }
}

impl<B: Execute> MessagePassing<B> {
    pub fn sum(x: FloatTensor<B>, weight: Option<FloatTensor<B>>, graph: Graph<B>, size: usize) -> FloatTensor<B> {
        Self { size, reduce: Reduce::Sum, x, weight, graph }.with_aux(Aux::None).values.float()
    }

    fn with_aux(self, aux: Aux) -> Reduced<B> {
        let Self { size, reduce, x, weight, graph } = self;
        Propagate { reduce, aux, x, incoming: graph.incoming(size), weight }.run()
    }
}

impl Primitive for MessagePassing {
    fn outputs(op: &MessagePassing<Shapes>) -> Meta {
        op.x.resized(0, op.size)
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: MessagePassing<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let tracks_weight = op.weight.as_ref().is_some_and(|weight| weight.is_tracked());
        let (tracked, dtype) = (op.x.is_tracked() || tracks_weight, op.x.dtype());
        if tracked && needs_f32(op.reduce, dtype) {
            let widen = widen::<Autodiff<B, C>>;
            let wide = MessagePassing { x: widen(op.x), weight: op.weight.map(widen), ..op };
            return narrow::<Autodiff<B, C>>(Self::record::<B, C>(wide), dtype);
        }
        let is_extremum = matches!(op.reduce, Reduce::Min | Reduce::Max);
        let aux = if tracked && is_extremum { Aux::Count } else { Aux::None };
        let mut node = Node::<B, C>::new();
        let x = node.parent(&op.x, (tracked && is_extremum) || tracks_weight);
        let weight = op.weight.as_ref().map(|weight| node.parent(weight, tracked));

        let mut op = op.inner();
        let incoming = op.graph.clone().incoming(op.size);
        let offsets = (op.reduce == Reduce::Mean).then(|| incoming.sorted.offsets.clone());
        op.graph.receivers.csr = Some(incoming);
        let (graph, senders) = (op.graph.clone(), op.x.shape()[0]);
        let Reduced { values, aux: counts } = op.with_aux(aux);
        let out = values.float();
        let extrema = is_extremum.then(|| out.clone());
        node.finish(out, move |upstream, pass| {
            let shares = match (counts, offsets) {
                (Some(counts), _) => Share::<B> { gradient: upstream, counts }.run(),
                (None, Some(offsets)) => DivideByDegree::<B> { x: upstream, offsets }.run(),
                (None, None) => upstream,
            };
            if let Some(weight) = weight {
                pass.give(weight, || {
                    let (x, y, weight) = (pass.saved(x), shares.clone(), pass.saved(weight));
                    // That primitive has the order of the edges too.
                    if extrema.is_none() && x.rank() == weight.rank() + 1 {
                        return EdgeScores::<B> { x, y, graph: graph.clone() }.run();
                    }
                    let dot = EdgeDot::new(x, y, &graph, weight.rank() == 2);
                    EdgeDot { won: extrema.clone().map(|extrema| Won { weight, extrema }), ..dot }.run()
                });
            }
            pass.give(x, || {
                let (weight, reversed) = (weight.map(|weight| pass.saved(weight)), graph.reversed());
                let Some(extrema) = extrema else { return MessagePassing::sum(shares, weight, reversed, senders) };
                let outgoing = reversed.incoming(senders);
                ExtremumGradient { x: pass.saved(x), extrema, shares, outgoing, weight }.run()
            });
        })
    }
}

impl Steps for MessagePassing {
    fn steps<B: Execute>(op: MessagePassing<B>) -> FloatTensor<B> {
        op.with_aux(Aux::None).values.float()
    }
}

primitive! {
    /// The gradient of a minimum or maximum [`Propagate`] for `x`: each sender sums the
    /// weighted `shares` of the receivers whose `extrema` its message equals.
    pub struct ExtremumGradient {
        inputs { x: Float, extrema: Float, shares: Float, outgoing: Csr, weight: Option<Float> }
        output { Float }
    }
}

impl Primitive for ExtremumGradient {
    fn outputs(op: &ExtremumGradient<Shapes>) -> Meta {
        op.x.clone()
    }
}

primitive! {
    /// Divides each receiver's rows, in f32 or f64, by its number of edges, where it has any.
    pub struct DivideByDegree {
        inputs { x: Float, offsets: Index }
        output { Float }
    }
}

impl Primitive for DivideByDegree {
    fn outputs(op: &DivideByDegree<Shapes>) -> Meta {
        op.x.clone()
    }
}

impl Steps for DivideByDegree {
    fn steps<B: Execute>(op: DivideByDegree<B>) -> FloatTensor<B> {
        let shape = op.x.shape();
        if shape.num_elements() == 0 {
            return op.x;
        }
        let [starts, ends] =
            [0, 1].map(|first| B::int_slice(op.offsets.clone(), &[Slice::from(first..first + shape[0])]));
        let mut column = vec![1; shape.len()];
        column[0] = shape[0];
        let counts = B::int_expand(B::int_reshape(B::int_sub(ends, starts), Shape::from(column)), shape);
        Share::<B> { gradient: op.x, counts }.run()
    }
}

primitive! {
    /// g-SDDMM: the dot product of each edge's sender in `x` and receiver in `y`, whole or for each head.
    ///
    /// This is the kernel, which has no backward pass. [`EdgeScores`] adds one.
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
    pub fn new(x: FloatTensor<B>, y: FloatTensor<B>, graph: &Graph<B>, per_head: bool) -> Self {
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

primitive! {
    /// [`EdgeDot`] over the last dim with a backward pass, for which it takes the orders of the edges.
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
