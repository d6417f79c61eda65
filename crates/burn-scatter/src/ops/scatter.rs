use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::sealed::Sealed;
use super::{Adjacency, EdgeLists, Grouping, IndexLayout, MaybeValues, Scatter, Span, Values};
use crate::Reduce;
use crate::primitives::{
    Aux, Csr, EdgeScores, Execute, FirstBadIndex, Graph, Groups, IndexSelect, IndexToSlots, MessagePassing, Reduced,
    SegmentReduce, Sort, Sorted,
};

/// The scatter family and message passing.
pub trait ScatterOps: Backend + Sealed {
    /// The position of the first value of `index` outside `0..size`, or outside `-size..size`
    /// if `wraps`, as one i32. It is −1 if there is none.
    fn first_bad_index(index: IntTensor<Self>, size: usize, wraps: bool) -> IntTensor<Self>;

    /// The flat i32 slot of every row that `index` addresses. Negative values count from the end.
    fn index_to_slots(index: IntTensor<Self>, layout: IndexLayout) -> IntTensor<Self>;

    /// The rows in the stable order of their slots, and the `count + 1` offsets of the slots
    /// in that order.
    fn sort_slots(slots: IntTensor<Self>, count: usize) -> (IntTensor<Self>, IntTensor<Self>);

    /// Sorts rows by their slots, which are below `count`, to serve many calls.
    fn group_rows(slots: IntTensor<Self>, count: usize) -> Grouping<Self>;

    /// Sorts edges by both ends, to serve many calls.
    fn group_edges(
        senders: IntTensor<Self>,
        receivers: IntTensor<Self>,
        num_senders: usize,
        num_receivers: usize,
    ) -> EdgeLists<Self>;

    /// Reduces the rows of `src` into their slots, in `base` if there is one.
    fn scatter_reduce(
        src: Values<Self>,
        grouping: Grouping<Self>,
        base: MaybeValues<Self>,
        scatter: Scatter,
    ) -> Values<Self>;

    /// A minimum or maximum, with each first winner's i32 position along the dim.
    fn scatter_arg(src: Values<Self>, grouping: Grouping<Self>, scatter: Scatter) -> (Values<Self>, IntTensor<Self>);

    /// Adds `alpha · src` to `base` at an index of rank 1 along `dim`. Negative values count from the end.
    fn index_add(base: Values<Self>, dim: usize, index: IntTensor<Self>, src: Values<Self>, alpha: f64)
    -> Values<Self>;

    /// Gives every row its slot of `src` along `dim`.
    fn index_select(src: Values<Self>, grouping: Grouping<Self>, dim: usize) -> Values<Self>;

    /// Reduces the weighted rows of `x` along the edges, into `size` receivers.
    fn propagate(
        x: FloatTensor<Self>,
        weight: MaybeValues<Self>,
        edges: EdgeLists<Self>,
        size: usize,
        reduce: Reduce,
    ) -> FloatTensor<Self>;

    /// The dot product, over the last dim, of each edge's sender in `x` and receiver in `y`.
    fn edge_dot(x: FloatTensor<Self>, y: FloatTensor<Self>, edges: EdgeLists<Self>) -> FloatTensor<Self>;
}

impl<B: Execute> ScatterOps for B {
    fn first_bad_index(index: IntTensor<B>, size: usize, wraps: bool) -> IntTensor<B> {
        FirstBadIndex::<B> { size, wraps, index }.run()
    }

    fn index_to_slots(index: IntTensor<B>, layout: IndexLayout) -> IntTensor<B> {
        IndexToSlots::<B> { layout, index }.run()
    }

    fn sort_slots(slots: IntTensor<B>, count: usize) -> (IntTensor<B>, IntTensor<B>) {
        let Sorted { order, offsets } = Sort::<B> { count, slots }.run();
        (order, offsets)
    }

    fn group_rows(slots: IntTensor<B>, count: usize) -> Grouping<B> {
        let (order, offsets) = B::sort_slots(slots.clone(), count);
        Grouping { slots, adjacency: Adjacency::Sorted { peers: order.clone(), order, offsets } }
    }

    fn group_edges(
        senders: IntTensor<B>,
        receivers: IntTensor<B>,
        num_senders: usize,
        num_receivers: usize,
    ) -> EdgeLists<B> {
        let by = |own: &IntTensor<B>, other: &IntTensor<B>, count| {
            let [receivers, senders] = [own, other].map(|ends| Grouping::<B>::unsorted(ends.clone()).into());
            let Csr { sorted: Sorted { order, offsets }, neighbors } =
                Graph::<B> { senders, receivers }.incoming(count);
            Grouping { slots: own.clone(), adjacency: Adjacency::Sorted { order, offsets, peers: neighbors } }
        };
        EdgeLists { senders: by(&senders, &receivers, num_senders), receivers: by(&receivers, &senders, num_receivers) }
    }

    fn scatter_reduce(src: Values<B>, grouping: Grouping<B>, base: MaybeValues<B>, scatter: Scatter) -> Values<B> {
        SegmentReduce { base: base.into_option(), ..SegmentReduce::new(src, grouping.into(), scatter) }.reduce().values
    }

    fn scatter_arg(src: Values<B>, grouping: Grouping<B>, scatter: Scatter) -> (Values<B>, IntTensor<B>) {
        let Reduced { values, aux } =
            SegmentReduce { aux: Aux::Arg, ..SegmentReduce::new(src, grouping.into(), scatter) }.run();
        (values, aux.expect("the positions were asked for"))
    }

    fn index_add(base: Values<B>, dim: usize, index: IntTensor<B>, src: Values<B>, alpha: f64) -> Values<B> {
        let size = base.shape()[dim];
        let groups = Groups::<B>::unsorted(IndexToSlots::<B>::along_one_dim(index, size).run());
        let scatter = Scatter { scale: alpha, ..Scatter::new(Span::along(dim), size, Reduce::Sum) };
        SegmentReduce { base: Some(base), ..SegmentReduce::new(src, groups, scatter) }.run().values
    }

    fn index_select(src: Values<B>, grouping: Grouping<B>, dim: usize) -> Values<B> {
        IndexSelect::<B> { dim, src, groups: grouping.into() }.run()
    }

    fn propagate(
        x: FloatTensor<B>,
        weight: MaybeValues<B>,
        edges: EdgeLists<B>,
        size: usize,
        reduce: Reduce,
    ) -> FloatTensor<B> {
        let weight = weight.into_option().map(Values::float);
        MessagePassing::<B> { size, reduce, x, weight, graph: edges.into() }.run()
    }

    fn edge_dot(x: FloatTensor<B>, y: FloatTensor<B>, edges: EdgeLists<B>) -> FloatTensor<B> {
        EdgeScores::<B> { x, y, graph: edges.into() }.run()
    }
}
