//! The CPU kernels of burn-scatter, on plain slices.
//!
//! This crate is an implementation detail, and its API may change in any release. Use
//! `burn-scatter`.
//!
//! Kernels explain no errors: they panic on arguments that do not fit together, and are
//! memory-safe for any. Their results never depend on the number of threads. No kernel is
//! generic, so all of them are compiled here, with this crate's optimisation level.

mod blocks;
mod cache;
mod centre;
mod checks;
mod compact;
pub mod dense;
mod dot;
mod dropout;
pub mod edges;
mod elementary;
#[cfg(test)]
mod fixtures;
mod helpers;
mod index;
mod labels;
mod loader;
mod memory;
mod neighbors;
#[doc(hidden)]
pub mod number;
mod parallel;
pub mod periodic;
pub mod pool;
mod product;
mod reduce;
mod simd;
mod slabs;
mod sort;
mod spread;
mod update;
mod values;

pub use centre::centre;
pub use checks::{find_runs, first_non_finite};
pub use compact::{Compacted, compact};
pub use dot::{EdgeGate, edge_dot, sorted_edge_dot};
pub use dropout::dropout;
pub use elementary::logarithm;
pub use index::{first_bad_index, index_to_slots};
pub use labels::{normalize_labels, place_in_rows, select_from_rows, update_in_rows};
pub use memory::zeros;
pub use neighbors::{Clouds, distance_ranks, farthest_points, knn};
pub use product::product_gradient;
pub use reduce::{
    Csr, Sorted, Weights, centred_reduce, extremum_gradient, propagate, reduce, softmax, softmax_gradient,
};
pub use sort::sort;
pub use spread::{share, spread};
pub use update::{accumulate, descend, descend_rows, first_as_f64};
pub use values::{OutBuffer, Values, ValuesMut};
