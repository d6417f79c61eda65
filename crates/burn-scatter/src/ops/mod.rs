//! The backend-extension traits, for code that works on Burn's tensor primitives.
//!
//! They are implemented for every backend that has kernels here, for `Autodiff` over those, and
//! for `Dispatch`. They check nothing: arguments that the [functions](crate#functions) would
//! refuse give a panic or a meaningless result, though never undefined behaviour. The traits are
//! sealed, so that they can grow.

mod accumulate;
mod arguments;
mod dense;
mod descent;
mod dropout;
mod labels;
mod neighbors;
mod scatter;
mod statistics;
mod substitutes;

pub use accumulate::{AccumulateOps, Formula};
pub(crate) use arguments::wide_dtype;
pub use arguments::{Adjacency, EdgeLists, Grouping, IndexLayout, MaybeValues, Scatter, Span, Values};
pub(crate) use dense::DenseOps;
pub(crate) use descent::{DescentOps, Stepped};
pub use dropout::DropoutOps;
pub use labels::LabelOps;
pub(crate) use neighbors::Pairs;
pub use neighbors::{NeighborOps, Sampling, Search};
pub use scatter::ScatterOps;
pub use statistics::{Statistic, StatisticOps};
pub(crate) use substitutes::SubstituteOps;

mod sealed {
    use burn::backend::{Autodiff, Dispatch};

    use crate::executor::Execute;

    pub trait Sealed {}

    impl<B: Execute> Sealed for B {}
    impl<B: Execute, C> Sealed for Autodiff<B, C> {}
    impl Sealed for Dispatch {}
}

/// Declares a trait with `Dispatch` routed to every backend that has an executor.
macro_rules! extension {
    ($($item:tt)*) => {
        #[burn::backend::backend_extension(
            Flex,
            NdArray: cfg(feature = "ndarray"),
            Cube: cfg(feature = "_cube"),
            Remote: cfg(feature = "remote"),
            Autodiff,
        )]
        $($item)*
    };
}
use extension;
