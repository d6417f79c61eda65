use super::define::prelude::*;
use super::dense::{narrow, widen};
use super::edge_dot::Won;
use super::segment_reduce::{Aux, Reduced, needs_f32};
use super::{DivideByDegree, EdgeDot, ExtremumGradient, Graph, Propagate, Share};
use crate::Reduce;

primitive! {
    /// [`Propagate`] into `size` receivers, along edges that may not be sorted yet.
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
                    let dot = EdgeDot::new(pass.saved(x), shares.clone(), &graph, pass.saved(weight).rank() == 2);
                    let won = extrema.clone().map(|extrema| Won { weight: pass.saved(weight), extrema });
                    EdgeDot { won, ..dot }.run()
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
