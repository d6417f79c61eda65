use burn::backend::tensor::{FloatTensor, IntTensor};

use super::{EdgeLists, Grouping, Scatter, Span, Values};
use crate::Reduce;
use crate::arguments::Adjacency;
use crate::primitives::{
    Aux, Csr, EdgeScores, Execute, Graph, Groups, IndexSelect, IndexToSlots, MessagePassing, Reduced, SegmentReduce,
    Sort, Sorted,
};

/// The scatter family and message passing.
pub trait ScatterOps: Execute {
    /// Sorts rows by their segments, which are below `count`, to serve many calls.
    fn group_rows(slots: IntTensor<Self>, count: usize) -> Grouping<Self> {
        let Sorted { order, offsets } = Sort::<Self> { count, slots: slots.clone() }.run();
        Grouping { slots, adjacency: Adjacency::Sorted { peers: order.clone(), order, offsets } }
    }

    /// Sorts edges by both ends, to serve many calls.
    fn group_edges(
        senders: IntTensor<Self>,
        receivers: IntTensor<Self>,
        num_senders: usize,
        num_receivers: usize,
    ) -> EdgeLists<Self> {
        let by = |own: &IntTensor<Self>, other: &IntTensor<Self>, count| {
            let [receivers, senders] = [own, other].map(|ends| Grouping::<Self>::unsorted(ends.clone()).into());
            let Csr { sorted: Sorted { order, offsets }, neighbors } =
                Graph::<Self> { senders, receivers }.incoming(count);
            Grouping { slots: own.clone(), adjacency: Adjacency::Sorted { order, offsets, peers: neighbors } }
        };
        EdgeLists { senders: by(&senders, &receivers, num_senders), receivers: by(&receivers, &senders, num_receivers) }
    }

    /// Reduces the rows of `src` into their segments, in `base` if there is one.
    fn scatter_reduce(
        src: Values<Self>,
        grouping: Grouping<Self>,
        base: Option<Values<Self>>,
        scatter: Scatter,
    ) -> Values<Self> {
        SegmentReduce { base, ..SegmentReduce::new(src, grouping.into(), scatter) }.reduce().values
    }

    /// A minimum or maximum, with each first winner's i32 position along the dim.
    fn scatter_arg(src: Values<Self>, grouping: Grouping<Self>, scatter: Scatter) -> (Values<Self>, IntTensor<Self>) {
        let Reduced { values, aux } =
            SegmentReduce { aux: Aux::Arg, ..SegmentReduce::new(src, grouping.into(), scatter) }.run();
        (values, aux.expect("the positions were asked for"))
    }

    /// Adds `alpha · src` to `base` at an index of rank 1 along `dim`. Negative values count from the end.
    fn index_add(
        base: Values<Self>,
        dim: usize,
        index: IntTensor<Self>,
        src: Values<Self>,
        alpha: f64,
    ) -> Values<Self> {
        let size = base.shape()[dim];
        let groups = Groups::<Self>::unsorted(IndexToSlots::<Self>::along_one_dim(index, size).run());
        let scatter = Scatter { scale: alpha, ..Scatter::new(Span::along(dim), size, Reduce::Sum) };
        SegmentReduce { base: Some(base), ..SegmentReduce::new(src, groups, scatter) }.run().values
    }

    /// Gives each row the value of its segment in `src`, along `dim`.
    fn index_select(src: Values<Self>, grouping: Grouping<Self>, dim: usize) -> Values<Self> {
        IndexSelect::<Self> { dim, src, groups: grouping.into() }.run()
    }

    /// Reduces the weighted rows of `x` along the edges, into `size` receivers.
    fn propagate(
        x: FloatTensor<Self>,
        weight: Option<FloatTensor<Self>>,
        edges: EdgeLists<Self>,
        size: usize,
        reduce: Reduce,
    ) -> FloatTensor<Self> {
        MessagePassing::<Self> { size, reduce, x, weight, graph: edges.into() }.run()
    }

    /// The dot product, over the last dim, of each edge's sender in `x` and receiver in `y`.
    fn edge_dot(x: FloatTensor<Self>, y: FloatTensor<Self>, edges: EdgeLists<Self>) -> FloatTensor<Self> {
        EdgeScores::<Self> { x, y, graph: edges.into() }.run()
    }
}

impl<B: Execute> ScatterOps for B {}
