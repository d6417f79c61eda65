//! The CPU kernels of burn-scatter, on plain slices.
//!
//! This crate is an internal part of burn-scatter, and its API may change in any release. **Users should depend on
//! `burn-scatter`**, which checks the arguments and calls these kernels.
//!
//! ```
//! // Sort four rows by the output row, or slot, that each goes to.
//! let (order, offsets) = burn_scatter_cpu::sort(&[1, 0, 1, 0], 2);
//! assert_eq!(order, [1, 3, 0, 2]);
//! assert_eq!(offsets, [0, 2, 4]);
//! ```
//!
//! Kernels panic on arguments that do not match each other, but are memory-safe for any arguments. Their results never
//! depend on the number of threads. No kernel is generic, so all of them are compiled here, with this crate's
//! optimisation level. `docs/architecture.md` in the repository has an overview, and defines words such as *slot* and
//! *term*.
//!
//! # Features
//!
//! - `apple-amx` turns on the `gemm` crate's experimental kernels for Apple's matrix units.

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
