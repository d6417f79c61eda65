use burn_scatter_core as core;

use super::terms::sum_of_nodes;
use super::{Attend, AttendGradient, Attended, Graph};
use crate::primitives::define::prelude::*;
use crate::primitives::dense::{Linear, WeightGradient};

primitive! {
    /// [`Attend`] with a backward pass, for given queries, keys and values, over edges that may not be sorted yet.
    ///
    /// An `edge_map` of `[heads · shared width, heads · width]` makes each head's copy of a narrow `edge` into the rows
    /// that join its keys and values. It maps the receivers and not the edges: the queries on their way in, which
    /// gives `edge_query`, and the weighted sums of `edge` on their way out.
    pub struct Attention {
        inputs { attention: core::Attention<Float>, edge_map: Option<Float>, key: Option<Index>, graph: Graph }
        output { Float }
    }
}

impl<B: Execute> Attention<B> {
    /// The output, and the weighted sums of an `edge` that is mapped.
    fn forward(self) -> (FloatTensor<B>, Option<FloatTensor<B>>) {
        let attention = with_edge_query::<B>(self.attention, &self.edge_map);
        let graph = self.graph.by_receiver(attention.query.shape()[0]);
        let Attended { values, shared_edge } = Attend::<B> { attention, key: self.key, graph }.run();
        (shared_edge.clone().zip(self.edge_map).into_iter().fold(values, add_mapped::<B>), shared_edge)
    }
}

impl Primitive for Attention {
    fn outputs(op: &Attention<Shapes>) -> Meta {
        op.attention.value.resized(0, op.attention.query.shape[0])
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Attention<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let parents = op.attention.as_ref().map(|input| node.parent(input, true));
        let map_parent = op.edge_map.as_ref().map(|map| node.parent(map, true));
        let op = op.inner();
        let (key, graph) = (op.key.clone(), op.graph.clone());
        let (out, edge_sums) = op.forward();
        node.finish(out, move |upstream, pass| {
            let map = map_parent.map(|map| pass.take(map));
            let attention = with_edge_query::<B>(parents.map(|input| pass.take(input)), &map);
            let (query, senders) = (attention.query.clone(), attention.key.shape()[0]);
            let by_sums = edge_sums.map(|sums| outer::<B>(sums, upstream.clone()));
            let shared_edge = map.clone().map(|map| map_back::<B>(upstream.clone(), map, attention.widths[2]));
            let of_edge = parents.edge.is_some_and(|edge| pass.needs(edge));
            let graph = graph.by_receiver(query.shape()[0]).by_sender(senders);
            let upstream = Attended { values: upstream, shared_edge };
            let of = AttendGradient::<B> { of_edge, attention, key, upstream, graph }.run();

            if let Some((parent, by_sums)) = map_parent.zip(by_sums) {
                pass.give(parent, || B::float_add(by_sums, outer::<B>(of.table.clone(), query)));
            }
            if let Some(parent) = parents.vector {
                pass.give(parent, || sum_of_nodes::<B>(of.table.clone()));
            }
            pass.give(parents.query, || map.map(|map| (of.table, map)).into_iter().fold(of.query, add_mapped::<B>));
            pass.give(parents.key, || of.key);
            pass.give(parents.value, || of.value);
            if let Some((parent, gradient)) = parents.edge.zip(of.edge) {
                pass.give(parent, || gradient);
            }
        })
    }
}

impl Steps for Attention {
    fn steps<B: Execute>(op: Attention<B>) -> FloatTensor<B> {
        op.forward().0
    }
}

fn with_edge_query<B: Execute>(
    attention: core::Attention<FloatTensor<B>>,
    map: &Option<FloatTensor<B>>,
) -> core::Attention<FloatTensor<B>> {
    let edge_query = map.clone().map(|map| map_back::<B>(attention.query.clone(), map, attention.widths[2]));
    core::Attention { edge_query, ..attention }
}

fn flat<B: Execute>(heads: FloatTensor<B>) -> FloatTensor<B> {
    let [nodes, count, width] = heads.shape().dims();
    reshape::<B, 2>(heads, [nodes, count * width])
}

/// `base + narrow · map`.
fn add_mapped<B: Execute>(base: FloatTensor<B>, (narrow, map): (FloatTensor<B>, FloatTensor<B>)) -> FloatTensor<B> {
    let shape = base.shape();
    let sum = Linear { base: Some(flat::<B>(base)), ..Linear::<B>::product(flat::<B>(narrow), map) }.run();
    B::float_reshape(sum, shape)
}

/// `wide · mapᵀ`, whose heads have this width.
fn map_back<B: Execute>(wide: FloatTensor<B>, map: FloatTensor<B>, width: usize) -> FloatTensor<B> {
    let [nodes, heads, _] = wide.shape().dims();
    reshape::<B, 3>(Linear::<B>::product(flat::<B>(wide), B::float_transpose(map)).run(), [nodes, heads, width])
}

/// `narrowᵀ · wide`.
fn outer<B: Execute>(narrow: FloatTensor<B>, wide: FloatTensor<B>) -> FloatTensor<B> {
    WeightGradient::<B> { x: flat::<B>(narrow), upstream: flat::<B>(wide) }.run()
}
