//! [`ScatterOps`] for `Autodiff`: what each forward pass keeps for its backward pass.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, DType, TensorMetadata};
use burn::tensor::FloatDType;

use super::edges::{EdgeDotRule, PropagateRule};
use super::node::Node;
use super::reduce::{ArgRule, ReduceRule, SelectRule};
use crate::executor::{Execute, Note, Primitives};
use crate::ops::Values::{Float, Int};
use crate::ops::{Adjacency, EdgeLists, Grouping, IndexLayout, MaybeValues, Scatter, ScatterOps, Span, Values};
use crate::{Base, Reduce};

impl<B: Execute, C: CheckpointStrategy> ScatterOps for Autodiff<B, C> {
    fn first_bad_index(index: IntTensor<B>, size: usize, wraps: bool) -> IntTensor<B> {
        B::first_bad_index(index, size, wraps)
    }

    fn index_to_slots(index: IntTensor<B>, layout: IndexLayout) -> IntTensor<B> {
        B::index_to_slots(index, layout)
    }

    fn sort_slots(slots: IntTensor<B>, count: usize) -> (IntTensor<B>, IntTensor<B>) {
        B::sort_slots(slots, count)
    }

    fn scatter_reduce(
        src: Values<Self>,
        grouping: Grouping<Self>,
        base: MaybeValues<Self>,
        scatter: Scatter,
    ) -> Values<Self> {
        let (grouping, base) = (inner(grouping), base.into_option());
        let src = match src {
            Float(src) => src,
            Int(src) => {
                let base = base.map(|base| Int(base.int())).into();
                return Int(B::scatter_reduce(Int(src), grouping, base, scatter).int());
            }
        };
        let base = base.map(Values::float);
        Float(in_full_precision::<B, C>(src, base, scatter.reduce, |src, base, tracked| {
            let is_extremum = matches!(scatter.reduce, Reduce::Min | Reduce::Max);
            let saves = tracked && (is_extremum || scatter.reduce == Reduce::Prod);
            let masks_base = scatter.base == Base::Exclude && base.as_ref().is_some_and(|base| base.is_tracked());
            let note = match scatter.reduce {
                _ if !tracked => Note::None,
                Reduce::Assign => Note::Winner,
                Reduce::Sum | Reduce::Prod if !masks_base => Note::None,
                _ => Note::Sharers,
            };
            let len = src.shape()[scatter.span.dim];
            let mut node = Node::<B, C>::new();
            let src = Float(node.input(src, saves));
            let base = base.map(|base| Float(node.input(base, saves && scatter.base == Base::Include)));
            let (out, notes) = Primitives::reduce(src, grouping.clone(), base, scatter, note);
            let out = out.float();
            let extrema = is_extremum.then(|| out.clone());
            node.finish(out, ReduceRule { grouping, scatter, len, notes, extrema })
        }))
    }

    fn scatter_arg(src: Values<Self>, grouping: Grouping<Self>, scatter: Scatter) -> (Values<Self>, IntTensor<B>) {
        let (grouping, span) = (inner(grouping), scatter.span);
        let (slots, len) = (grouping.slots.clone(), src.shape()[span.dim]);
        match src {
            Int(src) => {
                let (out, winners) = B::scatter_arg(Int(src), grouping, scatter);
                (Int(out.int()), winners)
            }
            Float(src) => {
                let mut node = Node::<B, C>::new();
                let (out, winners) = B::scatter_arg(Float(node.input(src, false)), grouping, scatter);
                let rule = ArgRule::<B> { slots, span, len, winners: winners.clone() };
                (Float(node.finish(out.float(), rule)), winners)
            }
        }
    }

    fn index_select(src: Values<Self>, grouping: Grouping<Self>, dim: usize) -> Values<Self> {
        let grouping = inner(grouping);
        match src {
            Int(src) => Int(B::index_select(Int(src), grouping, dim).int()),
            Float(src) => {
                let scatter = Scatter::new(Span::along(dim), src.shape()[dim], Reduce::Sum);
                let mut node = Node::<B, C>::new();
                let out = B::index_select(Float(node.input(src, false)), grouping.clone(), dim);
                Float(node.finish(out.float(), SelectRule { grouping, scatter }))
            }
        }
    }

    fn propagate(
        x: FloatTensor<Self>,
        weight: MaybeValues<Self>,
        edges: EdgeLists<Self>,
        size: usize,
        reduce: Reduce,
    ) -> FloatTensor<Self> {
        let (edges, weight) = (inner_edges(edges), weight.into_option().map(Values::float));
        in_full_precision::<B, C>(x, weight, reduce, |x, weight, tracked| {
            let is_extremum = matches!(reduce, Reduce::Min | Reduce::Max);
            let saves_x = (tracked && is_extremum) || weight.as_ref().is_some_and(|weight| weight.is_tracked());
            let note = if tracked && reduce != Reduce::Sum { Note::Sharers } else { Note::None };
            let senders = x.shape()[0];
            let mut node = Node::<B, C>::new();
            let x = node.input(x, saves_x);
            let weight = weight.map(|weight| node.input(weight, tracked));
            let (out, sharers) = Primitives::propagate(x, weight, edges.clone(), size, reduce, note);
            let extrema = is_extremum.then(|| out.clone());
            node.finish(out, PropagateRule { edges, senders, sharers, extrema })
        })
    }

    fn edge_dot(x: FloatTensor<Self>, y: FloatTensor<Self>, edges: EdgeLists<Self>) -> FloatTensor<Self> {
        let edges = inner_edges(edges);
        let (senders, receivers) = (x.shape()[0], y.shape()[0]);
        let (saves_x, saves_y) = (y.is_tracked(), x.is_tracked());
        let mut node = Node::<B, C>::new();
        let out = B::edge_dot(node.input(x, saves_x), node.input(y, saves_y), edges.clone());
        node.finish(out, EdgeDotRule { edges, senders, receivers })
    }
}

/// Calls `operation(first, second, whether either is tracked)`. A backward pass of several steps
/// would round a half type after each, and could not recognise an extremum once it is rounded, so
/// those operations are recorded in f32.
fn in_full_precision<B: Execute, C: CheckpointStrategy>(
    first: FloatTensor<Autodiff<B, C>>,
    second: Option<FloatTensor<Autodiff<B, C>>>,
    reduce: Reduce,
    operation: impl FnOnce(
        FloatTensor<Autodiff<B, C>>,
        Option<FloatTensor<Autodiff<B, C>>>,
        bool,
    ) -> FloatTensor<Autodiff<B, C>>,
) -> FloatTensor<Autodiff<B, C>> {
    let tracked = first.is_tracked() || second.as_ref().is_some_and(|second| second.is_tracked());
    let dtype = first.dtype();
    let has_one_step = matches!(reduce, Reduce::Sum | Reduce::Assign);
    if !tracked || has_one_step || !matches!(dtype, DType::F16 | DType::BF16) {
        return operation(first, second, tracked);
    }
    let widen = |tensor| Autodiff::<B, C>::float_cast(tensor, FloatDType::F32);
    Autodiff::<B, C>::float_cast(operation(widen(first), second.map(widen), true), dtype.into())
}

pub(super) fn inner<B: Execute, C: CheckpointStrategy>(grouping: Grouping<Autodiff<B, C>>) -> Grouping<B> {
    let adjacency = match grouping.adjacency {
        Adjacency::Unsorted => Adjacency::Unsorted,
        Adjacency::Sorted { order, offsets, peers } => Adjacency::Sorted { order, offsets, peers },
    };
    Grouping { slots: grouping.slots, adjacency }
}

fn inner_edges<B: Execute, C: CheckpointStrategy>(edges: EdgeLists<Autodiff<B, C>>) -> EdgeLists<B> {
    EdgeLists { senders: inner(edges.senders), receivers: inner(edges.receivers) }
}
