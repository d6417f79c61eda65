//! The primitives, one to a file, and the one list of them.
//!
//! A primitive is a struct of settings and named tensors, declared by [`primitive!`](define::primitive). Its
//! [`Primitive`] says what it returns and how it is differentiated. If it can be made of others it has
//! [`Steps`], and then works on every backend with no kernel of its own.

mod define;
mod dense;
mod execute;
mod fields;
mod index;
mod slots;

pub mod accumulate;
pub mod activate;
pub mod activation_gradient;
pub mod attend;
pub mod attend_gradient;
pub mod attention;
pub mod cast_positions;
pub mod centre;
pub mod centred_sum;
pub mod column_moments;
pub mod column_sums;
pub mod compact;
pub mod cross_entropy;
pub mod cross_entropy_gradient;
pub mod descend;
pub mod descend_rows;
pub mod divide_by_degree;
pub mod dropout;
pub mod edge_dot;
pub mod edge_scores;
pub mod edge_terms;
pub mod extremum_gradient;
pub mod farthest_points;
pub mod find_runs;
pub mod first_bad_index;
pub mod first_non_finite;
pub mod gat;
pub mod greeting;
pub mod index_select;
pub mod index_to_slots;
pub mod knn;
pub mod linear;
pub mod logarithm;
pub mod message_passing;
pub mod normalize;
pub mod normalize_gradient;
pub mod normalize_labels;
pub mod place_in_rows;
pub mod product;
pub mod product_gradient;
pub mod propagate;
pub mod relational_messages;
pub mod segment_reduce;
pub mod select_from_rows;
pub mod share;
pub mod slot_statistic;
pub mod softmax;
pub mod softmax_gradient;
pub mod sort;
pub mod sparse_accumulate;
pub mod spread;
pub mod squared_distances;
pub mod update_in_rows;
pub mod weight_gradient;

pub use define::{Primitive, Steps};
pub use dense::{narrow, total, widen};
pub use execute::{Execute, Kernels};
#[cfg(feature = "_wire")]
pub use fields::Gap;
pub use fields::{All, Bare, Field, Float, Meta, Shapes};
pub use index::{Csr, End, Graph, Groups, Sorted};
pub use slots::Slots;

// On the wire a primitive is its name and its fields in order. Changing those, or removing a
// primitive, needs a new `greeting::VERSION`; adding one does not.
define::list! {
    /// The primitives that every backend has a kernel for.
    Basic {
        accumulate::Accumulate,
        cast_positions::CastPositions,
        centre::Centre,
        centred_sum::CentredSum,
        compact::Compact,
        descend::Descend,
        dropout::Dropout,
        edge_dot::EdgeDot,
        extremum_gradient::ExtremumGradient,
        farthest_points::FarthestPoints,
        find_runs::FindRuns,
        first_bad_index::FirstBadIndex,
        first_non_finite::FirstNonFinite,
        index_to_slots::IndexToSlots,
        knn::Knn,
        logarithm::Logarithm,
        normalize_labels::NormalizeLabels,
        place_in_rows::PlaceInRows,
        product_gradient::ProductGradient,
        propagate::Propagate,
        segment_reduce::SegmentReduce,
        select_from_rows::SelectFromRows,
        share::Share,
        sort::Sort,
        spread::Spread,
        update_in_rows::UpdateInRows,
    }

    /// The primitives that have [`Steps`]. A backend may override one with a fused kernel.
    Composite {
        activate::Activate,
        activation_gradient::ActivationGradient,
        attend::Attend,
        attend_gradient::AttendGradient,
        attention::Attention,
        column_moments::ColumnMoments,
        column_sums::ColumnSums,
        cross_entropy::CrossEntropy,
        cross_entropy_gradient::CrossEntropyGradient,
        descend_rows::DescendRows,
        divide_by_degree::DivideByDegree,
        edge_scores::EdgeScores,
        edge_terms::EdgeTerms,
        gat::Gat,
        greeting::Greeting,
        index_select::IndexSelect,
        linear::Linear,
        message_passing::MessagePassing,
        normalize::Normalize,
        normalize_gradient::NormalizeGradient,
        product::Product,
        relational_messages::RelationalMessages,
        slot_statistic::SlotStatistic,
        softmax::Softmax,
        softmax_gradient::SoftmaxGradient,
        sparse_accumulate::SparseAccumulate,
        squared_distances::SquaredDistances,
        weight_gradient::WeightGradient,
    }
}
