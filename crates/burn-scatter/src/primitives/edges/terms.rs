use burn_scatter_core::{Operand, Part, Rule, Terms};

use super::{DivideByDegree, End, Graph};
use crate::primitives::define::prelude::*;
use crate::primitives::dense::ColumnSums;
use crate::primitives::scatter::{Groups, SegmentReduce, Spread, sum_dim};

primitive! {
    /// Takes [`Terms`] in f32 or f64, times a weight for each edge and head, to a [`Sink`]. This is g-SpMM and g-SDDMM
    /// with a row for each edge, and their gradients. The graph is sorted by the end that is reduced to.
    pub struct EdgeTerms {
        settings { sink: Sink }
        inputs { terms: Terms<Float>, weight: Option<Float>, graph: Graph }
        output { Float }
    }
}

/// What becomes of the terms. Only `Edges` and sums take weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sink {
    /// `[edges, heads, width]`
    Edges,
    /// `[edges, heads]`, their sums over each head.
    Heads,
    /// Their sums for each of this many senders.
    Senders(usize),
    /// Their reduction for each of this many receivers.
    Receivers(usize, Reduce),
}

impl Sink {
    pub fn of<B: Execute>(
        self,
        terms: Terms<FloatTensor<B>>,
        weight: Option<FloatTensor<B>>,
        graph: &Graph<B>,
    ) -> FloatTensor<B> {
        let graph = match self {
            Self::Senders(count) => graph.clone().by_sender(count),
            Self::Receivers(count, _) => graph.clone().by_receiver(count),
            Self::Edges | Self::Heads => graph.clone(),
        };
        EdgeTerms::<B> { sink: self, terms, weight, graph }.run()
    }

    fn shape(self, Rule { heads, width, .. }: Rule, edges: usize) -> Shape {
        match self {
            Self::Edges => Shape::new([edges, heads, width]),
            Self::Heads => Shape::new([edges, heads]),
            Self::Senders(count) | Self::Receivers(count, _) => Shape::new([count, heads, width]),
        }
    }
}

impl EdgeTerms<Shapes> {
    /// Kernels take no empty tensors.
    pub fn is_empty(&self) -> bool {
        self.graph.senders.nodes.len() * self.terms.rule.row() == 0
    }
}

impl Primitive for EdgeTerms {
    fn outputs(op: &EdgeTerms<Shapes>) -> Meta {
        Meta { shape: op.sink.shape(op.terms.rule, op.graph.senders.nodes.len()), dtype: op.terms.any().dtype }
    }

    /// The upstream gradient takes the place of the weight or of the factor, so there may be neither.
    fn record<B: Execute, C: CheckpointStrategy>(op: EdgeTerms<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        assert!(op.weight.is_none() && op.terms.factor.is_none(), "only the gradients of terms have factors");
        let (mut node, sink) = (Node::<B, C>::new(), op.sink);
        let is_extremum = matches!(sink, Sink::Receivers(_, Reduce::Min | Reduce::Max));
        let needs_values = is_extremum || !op.terms.rule.is_linear() || op.terms.vector.is_some();
        let rows = op.terms.as_ref().map(|operand| operand.shape()[0]);
        let parents = op.terms.as_ref().map(|operand| node.parent(operand, needs_values));
        let op = op.inner();
        let (graph, out) = (op.graph.clone(), op.run());
        let extrema = is_extremum.then(|| out.clone());
        node.finish(out, move |upstream, pass| {
            let terms = Terms { extrema, ..parents.filter_map(|parent| needs_values.then(|| pass.take(parent))) };
            let (terms, weight) = match sink {
                Sink::Heads => (terms, Some(upstream)),
                Sink::Receivers(_, reduce) => {
                    (Terms { factor: Some(shares::<B>(upstream, &terms, &graph, reduce)), ..terms }, None)
                }
                Sink::Edges | Sink::Senders(_) => unreachable!("only gradients go to {sink:?}"),
            };
            let gradient =
                |operand, sink: Sink| sink.of::<B>(terms.clone().derivative(operand), weight.clone(), &graph);
            let receivers = Sink::Receivers(rows.received.unwrap_or(0), Reduce::Sum);
            for (parent, operand, sink) in [
                (parents.vector, Operand::Vector, receivers),
                (parents.received, Operand::Received, receivers),
                (parents.sent, Operand::Sent, Sink::Senders(rows.sent.unwrap_or(0))),
                (parents.edge, Operand::Edge, Sink::Edges),
            ] {
                let Some(parent) = parent else { continue };
                pass.give(parent, || match operand {
                    Operand::Vector => sum_of_nodes::<B>(gradient(operand, sink)),
                    _ => gradient(operand, sink),
                });
            }
        })
    }
}

/// Divides the gradient of a reduction by the number of terms that share it.
fn shares<B: Execute>(
    upstream: FloatTensor<B>,
    terms: &Terms<FloatTensor<B>>,
    graph: &Graph<B>,
    reduce: Reduce,
) -> FloatTensor<B> {
    let count = upstream.shape()[0];
    match reduce {
        _ if upstream.shape().num_elements() == 0 => upstream,
        Reduce::Sum => upstream,
        Reduce::Mean => {
            DivideByDegree::<B> { x: upstream, offsets: graph.clone().incoming(count).sorted.offsets }.run()
        }
        _ => {
            // Those at or below 0 under a ReLU are not counted, and get no gradient either.
            let ones = Terms { rule: Rule { part: Part::One, ..terms.rule }, ..terms.clone() };
            let ties = Sink::Receivers(count, Reduce::Sum).of::<B>(ones, None, graph);
            B::float_div(upstream, B::float_clamp_min(ties, 1.0.into()))
        }
    }
}

/// From `[nodes, heads, width]` to `[heads, width]`.
pub(super) fn sum_of_nodes<B: Execute>(parts: FloatTensor<B>) -> FloatTensor<B> {
    let [nodes, heads, width] = parts.shape().dims();
    match nodes * heads * width {
        0 => zeros::<B, 2>([heads, width], &parts),
        _ => {
            reshape::<B, 2>(ColumnSums::<B> { x: reshape::<B, 2>(parts, [nodes, heads * width]) }.run(), [heads, width])
        }
    }
}

impl Steps for EdgeTerms {
    fn steps<B: Execute>(op: EdgeTerms<B>) -> FloatTensor<B> {
        let EdgeTerms { sink, terms, weight, graph } = op;
        let (rule, edges, like) = (terms.rule, graph.senders.nodes.shape()[0], terms.any().clone());
        if edges * rule.row() == 0 {
            return B::float_zeros(sink.shape(rule, edges), &like.device(), like.dtype().into());
        }
        let weight = weight.map(|weight| reshape::<B, 3>(weight, [edges, rule.heads, 1]));
        let rows = weight.into_iter().fold(list::<B>(terms, &graph), B::float_mul);
        let reduce = |rows, end: End<B>, count, reduce| {
            let groups = Groups::<B> { slots: end.nodes, sorted: end.csr.map(|csr| csr.sorted) };
            SegmentReduce::of_floats(rows, groups, Scatter::new(Span::along(0), count, reduce))
        };
        match sink {
            Sink::Edges => rows,
            Sink::Heads => reshape::<B, 2>(sum_dim::<B>(rows, 2), [edges, rule.heads]),
            Sink::Senders(count) => reduce(rows, graph.senders, count, Reduce::Sum),
            Sink::Receivers(count, how) => reduce(rows, graph.receivers, count, how),
        }
    }
}

/// The terms as a tensor of `[edges, heads, width]`.
fn list<B: Execute>(terms: Terms<FloatTensor<B>>, graph: &Graph<B>) -> FloatTensor<B> {
    let (Rule { heads, width, multiplies, slope, part, .. }, like) = (terms.rule, terms.any().clone());
    let shape = Shape::new([graph.senders.nodes.shape()[0], heads, width]);
    let gather = |table: Option<_>, end: &End<B>| {
        Some(Spread::<B>::new(Values::Float(table?), end.nodes.clone(), Span::along(0), shape[0]).run().float())
    };
    let (sent, edge) = (gather(terms.sent, &graph.senders), terms.edge);
    let [received, factor, extrema] =
        [terms.received, terms.factor, terms.extrema].map(|it| gather(it, &graph.receivers));
    let z = sent.clone().into_iter().chain(edge.clone()).reduce(if multiplies { B::float_mul } else { B::float_add });
    let z = z.into_iter().chain(received).reduce(B::float_add);
    let leak = |value: FloatTensor<B>| match z.clone().filter(|_| slope != 1.0).map(is_not_positive::<B>) {
        None => value,
        Some(is_below) if slope == 0.0 => B::float_mask_fill(value, is_below, 0.0.into()),
        Some(is_below) => B::float_mask_where(value.clone(), is_below, B::float_mul_scalar(value, slope.into())),
    };
    let first = match part {
        Part::Value => z.clone(),
        Part::HalfSquare => z.clone().map(|z| B::float_mul(B::float_mul_scalar(z.clone(), 0.5.into()), z)),
        Part::One => None,
        Part::Sent => sent,
        Part::Edge => edge,
    };
    let ones = B::float_ones(shape, &like.device(), like.dtype().into());
    let vector = terms.vector.map(|vector| reshape::<B, 3>(vector, [1, heads, width]));
    let term = leak(first.into_iter().chain(vector).chain(factor).fold(ones, B::float_mul));
    let Some((z, extrema)) = z.clone().zip(extrema) else { return term };
    B::float_mask_fill(term, B::float_not_equal(leak(z), extrema, bool_dtype::<B>(&like)), 0.0.into())
}
