//! Typed calls to the primitives, so that their inputs are put in order in one place.

use std::marker::PhantomData;

use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::{Execute, GateKind, Inputs, Note, Op};
use crate::Reduce;
use crate::ops::Values::{Float, Int};
use crate::ops::{Adjacency, EdgeLists, Grouping, IndexLayout, Scatter, Span, Values};

/// Which elements of a row get their slot's value. The others get 0.
pub enum Gate<B: Execute> {
    /// All, times a factor.
    Scaled(f64),
    /// Those that equal their slot's extremum.
    Equal { src: FloatTensor<B>, extrema: FloatTensor<B> },
    /// Those that are their slot's winner.
    Winner(IntTensor<B>),
}

pub struct Primitives<B>(PhantomData<B>);

impl<B: Execute> Primitives<B> {
    /// The first output, and the second, which is always an integer tensor.
    pub(super) fn run(
        op: Op,
        required: impl IntoIterator<Item = Values<B>>,
        optional: impl IntoIterator<Item = Option<Values<B>>>,
    ) -> (Values<B>, Option<IntTensor<B>>) {
        let inputs = required.into_iter().map(Some).chain(optional).collect();
        let mut outputs = B::execute(&op, Inputs(inputs)).into_iter();
        let first = outputs.next().expect("every primitive has an output");
        (first, outputs.next().map(Values::int))
    }

    /// Runs a primitive with no optional input and one output.
    pub fn single(op: Op, inputs: impl IntoIterator<Item = Values<B>>) -> Values<B> {
        Self::run(op, inputs, []).0
    }

    pub fn first_bad_index(index: IntTensor<B>, size: usize, wraps: bool) -> IntTensor<B> {
        Self::single(Op::FirstBadIndex { size, wraps }, [Int(index)]).int()
    }

    pub fn index_to_slots(index: IntTensor<B>, layout: IndexLayout) -> IntTensor<B> {
        Self::single(Op::IndexToSlots(layout), [Int(index)]).int()
    }

    pub fn sort(slots: IntTensor<B>, count: usize) -> (IntTensor<B>, IntTensor<B>) {
        Self::pair(Op::Sort { count }, slots)
    }

    /// The order and offsets of rows in `count` slots, which are sorted only if they are not yet.
    pub(super) fn sorted(grouping: Grouping<B>, count: usize) -> (IntTensor<B>, IntTensor<B>) {
        match grouping.adjacency {
            Adjacency::Sorted { order, offsets, .. } => (order, offsets),
            Adjacency::Unsorted => Self::sort(grouping.slots, count),
        }
    }

    /// Runs a primitive that makes two integer tensors of one.
    pub fn pair(op: Op, input: IntTensor<B>) -> (IntTensor<B>, IntTensor<B>) {
        let (first, second) = Self::run(op, [Int(input)], []);
        (first.int(), second.expect("the primitive has two outputs"))
    }

    pub fn reduce(
        src: Values<B>,
        grouping: Grouping<B>,
        base: Option<Values<B>>,
        scatter: Scatter,
        note: Note,
    ) -> (Values<B>, Option<IntTensor<B>>) {
        let (order, offsets) = match grouping.adjacency {
            Adjacency::Unsorted => (None, None),
            Adjacency::Sorted { order, offsets, .. } => (Some(Int(order)), Some(Int(offsets))),
        };
        Self::run(Op::Reduce { scatter, note }, [src, Int(grouping.slots)], [order, offsets, base])
    }

    pub fn spread(table: Values<B>, slots: IntTensor<B>, span: Span, len: usize, gate: Gate<B>) -> Values<B> {
        let (gate, tensors) = match gate {
            Gate::Scaled(factor) => (GateKind::Scaled(factor), [None, None, None]),
            Gate::Equal { src, extrema } => (GateKind::Equal, [Some(Float(src)), Some(Float(extrema)), None]),
            Gate::Winner(winners) => (GateKind::Winner, [None, None, Some(Int(winners))]),
        };
        Self::run(Op::Spread { span, len, gate }, [table, Int(slots)], tensors).0
    }

    pub fn share(gradient: FloatTensor<B>, sharers: IntTensor<B>) -> FloatTensor<B> {
        Self::single(Op::Share, [Float(gradient), Int(sharers)]).float()
    }

    pub fn product_gradient(
        src: FloatTensor<B>,
        upstream: FloatTensor<B>,
        grouping: Grouping<B>,
        span: Span,
    ) -> FloatTensor<B> {
        let (order, offsets) = Self::sorted(grouping, span.geometry(&src.shape(), &upstream.shape()).slots);
        let inputs = [Float(src), Float(upstream), Int(order), Int(offsets)];
        Self::single(Op::ProductGradient { span }, inputs).float()
    }

    /// The order, offsets and peers of the edges by receiver.
    fn incoming(edges: EdgeLists<B>, size: usize) -> [Values<B>; 3] {
        match edges.receivers.adjacency {
            Adjacency::Sorted { order, offsets, peers } => [Int(order), Int(offsets), Int(peers)],
            Adjacency::Unsorted => {
                let (order, offsets) = Self::sort(edges.receivers.slots, size);
                let (senders, len) = (Int(edges.senders.slots), order.shape()[0]);
                let peers = Self::spread(senders, order.clone(), Span::along(0), len, Gate::Scaled(1.0));
                [Int(order), Int(offsets), peers]
            }
        }
    }

    pub fn propagate(
        x: FloatTensor<B>,
        weight: Option<FloatTensor<B>>,
        edges: EdgeLists<B>,
        size: usize,
        reduce: Reduce,
        note: Note,
    ) -> (FloatTensor<B>, Option<IntTensor<B>>) {
        let inputs = [Float(x)].into_iter().chain(Self::incoming(edges, size));
        let (out, notes) = Self::run(Op::Propagate { reduce, note }, inputs, [weight.map(Float)]);
        (out.float(), notes)
    }

    /// `reversed` are the edges from the receivers of the forward pass to its senders.
    pub fn extremum_gradient(
        [x, extrema, shares]: [FloatTensor<B>; 3],
        weight: Option<FloatTensor<B>>,
        reversed: EdgeLists<B>,
    ) -> FloatTensor<B> {
        let outgoing = Self::incoming(reversed, x.shape()[0]);
        let inputs = [x, extrema, shares].map(Float).into_iter().chain(outgoing);
        Self::run(Op::ExtremumGradient, inputs, [weight.map(Float)]).0.float()
    }

    /// With a `gate` of weights and extrema, only the columns where an edge won count.
    pub fn edge_dot(
        x: FloatTensor<B>,
        y: FloatTensor<B>,
        edges: &EdgeLists<B>,
        per_head: bool,
        gate: Option<[FloatTensor<B>; 2]>,
    ) -> FloatTensor<B> {
        let ends = [&edges.senders, &edges.receivers].map(|end| Int(end.slots.clone()));
        let gate = gate.map_or([None, None], |gate| gate.map(|tensor| Some(Float(tensor))));
        Self::run(Op::EdgeDot { per_head }, [Float(x), Float(y)].into_iter().chain(ends), gate).0.float()
    }
}
