use burn_scatter_core::{Attention, Terms};

use super::{Graph, Sink};
use crate::primitives::define::prelude::*;
use crate::primitives::dense::Dropout;
use crate::primitives::scatter::sum_dim;
use crate::primitives::statistics::{Slots, Softmax, SoftmaxGradient};

primitive! {
    /// The core crate's [`Attention`] in f32 or f64, over a graph that is sorted by receiver. It drops weights if it has a key.
    ///
    /// This is what kernels compute. It registers no backward pass: `Attention` and `Gat` wrap it and do.
    pub struct Attend {
        inputs { attention: Attention<Float>, key: Option<Index>, graph: Graph }
        output { Attended }
    }
}

tensors! {
    /// The weighted sum of each of the attention's messages.
    pub struct Attended {
        values: Float,
        shared_edge: Option<Float>,
    }
}

/// Kernels take no empty tensors.
pub fn is_attention_empty(attention: &Attention<Meta>, graph: &Graph<Shapes>) -> bool {
    let mut is_empty = graph.senders.nodes.len() == 0;
    attention.as_ref().map(|tensor| is_empty |= tensor.len() == 0);
    is_empty
}

impl Primitive for Attend {
    fn outputs(op: &Attend<Shapes>) -> Attended<Shapes> {
        let Attention { query, value, edge_query, .. } = &op.attention;
        Attended { values: value.resized(0, query.shape[0]), shared_edge: edge_query.clone() }
    }
}

impl Steps for Attend {
    fn steps<B: Execute>(Attend { attention, key, graph }: Attend<B>) -> Attended<B> {
        let kept = drop_out::<B>(weights::<B>(&attention, &graph), &attention, &key);
        let sink = Sink::Receivers(attention.query.shape()[0], Reduce::Sum);
        let mut sums =
            attention.messages().into_iter().map(|message| sink.of::<B>(message, Some(kept.clone()), &graph));
        Attended { values: sums.next().expect("there is a message"), shared_edge: sums.next() }
    }
}

/// The softmax of the scores, `[edges, heads]`.
fn weights<B: Execute>(attention: &Attention<FloatTensor<B>>, graph: &Graph<B>) -> FloatTensor<B> {
    let Slots { slots, sorted, span, size, len } = receivers::<B>(attention, graph);
    if len * attention.heads == 0 {
        return zeros::<B, 2>([len, attention.heads], &attention.query);
    }
    let src = scaled::<B>(head_sums::<B>(attention.scores(), graph), attention);
    Softmax::<B> { span, size, src, slots, sorted }.run()
}

fn receivers<B: Execute>(attention: &Attention<FloatTensor<B>>, graph: &Graph<B>) -> Slots<B> {
    let (slots, size) = (graph.receivers.nodes.clone(), attention.query.shape()[0]);
    Slots { len: slots.shape()[0], slots, sorted: graph.clone().incoming(size).sorted, span: Span::along(0), size }
}

fn head_sums<B: Execute>(all: Vec<Terms<FloatTensor<B>>>, graph: &Graph<B>) -> FloatTensor<B> {
    all.into_iter().map(|terms| Sink::Heads.of::<B>(terms, None, graph)).reduce(B::float_add).expect("there are terms")
}

fn scaled<B: Execute>(x: FloatTensor<B>, attention: &Attention<FloatTensor<B>>) -> FloatTensor<B> {
    if attention.scale() == 1.0 { x } else { B::float_mul_scalar(x, attention.scale().into()) }
}

fn drop_out<B: Execute>(
    x: FloatTensor<B>,
    attention: &Attention<FloatTensor<B>>,
    key: &Option<IntTensor<B>>,
) -> FloatTensor<B> {
    key.iter().fold(x, |x, key| Dropout::<B> { probability: attention.dropout, x, key: key.clone() }.run())
}

primitive! {
    /// The gradient of [`Attend`], from its inputs alone. The graph is sorted by both ends.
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
                let slots = receivers::<B>(&attention, &graph);
                scaled::<B>(SoftmaxGradient::of(weights.clone(), products, slots), &attention)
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
