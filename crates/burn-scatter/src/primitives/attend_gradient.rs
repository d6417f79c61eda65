use burn_scatter_core::Attention;

use super::attend::{Attended, drop_out, head_sums, receivers, scaled, weights};
use super::define::prelude::*;
use super::dense::{sum_dim, zeros};
use super::edge_terms::Sink;
use super::{Graph, SoftmaxGradient};
use crate::Reduce;

primitive! {
    /// The gradient of [`Attend`](super::Attend), from its inputs alone. The graph is sorted by both ends.
    pub struct AttendGradient {
        settings { of_edge: bool }
        inputs { attention: Attention<Float>, key: Option<Index>, upstream: Attended, graph: Graph }
        output { AttendGradients }
    }
}

tensors! {
    pub struct AttendGradients {
        query: Float,
        /// That of `edge_query`, or each receiver's part of that of `vector`. Without either it has no columns.
        table: Float,
        key: Float,
        value: Float,
        edge: Option<Float>,
    }
}

impl Primitive for AttendGradient {
    fn outputs(op: &AttendGradient<Shapes>) -> AttendGradients<Shapes> {
        let Attention { query, key, value, vector, edge, edge_query, .. } = op.attention.clone();
        let table = edge_query.unwrap_or_else(|| query.resized(2, vector.map_or(0, |vector| vector.shape[1])));
        AttendGradients { query, table, key, value, edge: edge.filter(|_| op.of_edge) }
    }
}

impl Steps for AttendGradient {
    fn steps<B: Execute>(op: AttendGradient<B>) -> AttendGradients<B> {
        let AttendGradient { of_edge, attention, key, upstream, graph } = op;
        let plan = attention.backward([upstream.values].into_iter().chain(upstream.shared_edge));
        let (size, weights) = (attention.query.shape()[0], weights::<B>(&attention, &graph));
        let slopes = match weights.shape().num_elements() {
            0 => weights.clone(),
            _ => {
                let products = drop_out::<B>(head_sums::<B>(plan.products, &graph), &attention, &key);
                scaled::<B>(
                    SoftmaxGradient::of(weights.clone(), products, receivers::<B>(&attention, &graph)),
                    &attention,
                )
            }
        };
        let kept = drop_out::<B>(weights, &attention, &key);
        let weigh = |sink: Sink, terms, weights: &FloatTensor<B>| sink.of::<B>(terms, Some(weights.clone()), &graph);
        let (by_receiver, by_sender) = (Sink::Receivers(size, Reduce::Sum), Sink::Senders(attention.key.shape()[0]));
        let edge = attention.edge.as_ref().filter(|_| of_edge).map(|edge| {
            if edge.shape().num_elements() * attention.heads == 0 {
                return zeros::<B, 3>(edge.shape().dims(), edge);
            }
            let in_message = plan.edge_in_message.map(|terms| weigh(Sink::Edges, terms, &kept));
            let heads = in_message.into_iter().fold(weigh(Sink::Edges, plan.edge_in_score, &slopes), B::float_add);
            if attention.edge_query.is_some() { sum_dim::<B>(heads, 1) } else { heads }
        });
        AttendGradients {
            query: weigh(by_receiver, plan.query, &slopes),
            table: match plan.table {
                Some(terms) => weigh(by_receiver, terms, &slopes),
                None => zeros::<B, 3>([size, attention.heads, 0], &attention.query),
            },
            key: weigh(by_sender, plan.key, &slopes),
            value: weigh(by_sender, plan.value, &kept),
            edge,
        }
    }
}
