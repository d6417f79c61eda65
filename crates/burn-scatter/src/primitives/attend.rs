use burn::backend::tensor::IntTensor;
use burn_scatter_core::{Attention, Terms};

use super::define::prelude::*;
use super::dense::zeros;
use super::edge_terms::Sink;
use super::{Dropout, Graph, Slots, Softmax};
use crate::Reduce;
use crate::arguments::Span;

primitive! {
    /// [`Attention`] in f32 or f64, over a graph that is sorted by receiver. It drops weights if it has a key.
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
pub fn is_empty(attention: &Attention<Meta>, graph: &Graph<Shapes>) -> bool {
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
pub fn weights<B: Execute>(attention: &Attention<FloatTensor<B>>, graph: &Graph<B>) -> FloatTensor<B> {
    let Slots { slots, sorted, span, size, len } = receivers::<B>(attention, graph);
    if len * attention.heads == 0 {
        return zeros::<B, 2>([len, attention.heads], &attention.query);
    }
    let src = scaled::<B>(head_sums::<B>(attention.scores(), graph), attention);
    Softmax::<B> { span, size, src, slots, sorted }.run()
}

pub fn receivers<B: Execute>(attention: &Attention<FloatTensor<B>>, graph: &Graph<B>) -> Slots<B> {
    let (slots, size) = (graph.receivers.nodes.clone(), attention.query.shape()[0]);
    Slots { len: slots.shape()[0], slots, sorted: graph.clone().incoming(size).sorted, span: Span::along(0), size }
}

pub fn head_sums<B: Execute>(all: Vec<Terms<FloatTensor<B>>>, graph: &Graph<B>) -> FloatTensor<B> {
    all.into_iter().map(|terms| Sink::Heads.of::<B>(terms, None, graph)).reduce(B::float_add).expect("there are terms")
}

pub fn scaled<B: Execute>(x: FloatTensor<B>, attention: &Attention<FloatTensor<B>>) -> FloatTensor<B> {
    if attention.scale() == 1.0 { x } else { B::float_mul_scalar(x, attention.scale().into()) }
}

pub fn drop_out<B: Execute>(
    x: FloatTensor<B>,
    attention: &Attention<FloatTensor<B>>,
    key: &Option<IntTensor<B>>,
) -> FloatTensor<B> {
    key.iter().fold(x, |x, key| Dropout::<B> { probability: attention.dropout, x, key: key.clone() }.run())
}
