use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, TensorMetadata};

use super::sealed::Sealed;
use super::{EdgeLists, Grouping, IndexLayout, MaybeValues, Scatter, Span, Values};
use crate::Reduce;
use crate::executor::{Execute, Gate, Note, Primitives};

super::extension! {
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

        /// Reduces the rows of `src` into their slots, in `base` if there is one.
        fn scatter_reduce(
            #[extension_type] src: Values<Self>,
            #[extension_type] grouping: Grouping<Self>,
            #[extension_type] base: MaybeValues<Self>,
            scatter: Scatter,
        ) -> Values<Self>;

        /// A minimum or maximum, with each first winner's i32 position along the dim.
        fn scatter_arg(
            #[extension_type] src: Values<Self>,
            #[extension_type] grouping: Grouping<Self>,
            scatter: Scatter,
        ) -> (Values<Self>, IntTensor<Self>);

        /// Gives every row its slot of `src` along `dim`.
        fn index_select(
            #[extension_type] src: Values<Self>,
            #[extension_type] grouping: Grouping<Self>,
            dim: usize,
        ) -> Values<Self>;

        /// Reduces the weighted rows of `x` along the edges, into `size` receivers.
        fn propagate(
            x: FloatTensor<Self>,
            #[extension_type] weight: MaybeValues<Self>,
            #[extension_type] edges: EdgeLists<Self>,
            size: usize,
            reduce: Reduce,
        ) -> FloatTensor<Self>;

        /// The dot product, over the last dim, of each edge's sender in `x` and receiver in `y`.
        fn edge_dot(
            x: FloatTensor<Self>,
            y: FloatTensor<Self>,
            #[extension_type] edges: EdgeLists<Self>,
        ) -> FloatTensor<Self>;
    }
}

impl<B: Execute> ScatterOps for B {
    fn first_bad_index(index: IntTensor<B>, size: usize, wraps: bool) -> IntTensor<B> {
        Primitives::<B>::first_bad_index(index, size, wraps)
    }

    fn index_to_slots(index: IntTensor<B>, layout: IndexLayout) -> IntTensor<B> {
        Primitives::<B>::index_to_slots(index, layout)
    }

    fn sort_slots(slots: IntTensor<B>, count: usize) -> (IntTensor<B>, IntTensor<B>) {
        Primitives::<B>::sort(slots, count)
    }

    fn scatter_reduce(src: Values<B>, grouping: Grouping<B>, base: MaybeValues<B>, scatter: Scatter) -> Values<B> {
        Primitives::reduce(src, grouping, base.into_option(), scatter, Note::None).0
    }

    fn scatter_arg(src: Values<B>, grouping: Grouping<B>, scatter: Scatter) -> (Values<B>, IntTensor<B>) {
        let (out, winners) = Primitives::reduce(src, grouping, None, scatter, Note::Winner);
        (out, winners.expect("a note was asked for"))
    }

    fn index_select(src: Values<B>, grouping: Grouping<B>, dim: usize) -> Values<B> {
        let len = grouping.slots.shape().num_elements();
        Primitives::spread(src, grouping.slots, Span::along(dim), len, Gate::Scaled(1.0))
    }

    fn propagate(
        x: FloatTensor<B>,
        weight: MaybeValues<B>,
        edges: EdgeLists<B>,
        size: usize,
        reduce: Reduce,
    ) -> FloatTensor<B> {
        let weight = weight.into_option().map(Values::float);
        Primitives::propagate(x, weight, edges, size, reduce, Note::None).0
    }

    fn edge_dot(x: FloatTensor<B>, y: FloatTensor<B>, edges: EdgeLists<B>) -> FloatTensor<B> {
        let per_head = x.rank() > 2;
        Primitives::edge_dot(x, y, &edges, per_head, None)
    }
}
