//! The GPU kernels of burn-scatter, written in CubeCL.
//!
//! This crate is an internal part of burn-scatter, and its API may change in any release. **Users should depend on
//! `burn-scatter`**, with a GPU feature such as `wgpu` or `cuda`.
//!
//! The kernels mirror those of `burn-scatter-cpu`, and take the same argument types from `burn-scatter-core`. A tensor
//! has at most [`MAX_ELEMENTS`] elements, and outputs are row-major. Every launch is checked, no float goes through an
//! atomic, and every thread's loops are bounded. `docs/architecture.md` in the repository has an overview, and defines
//! words such as *slot* and *term*.

// CubeCL has no such methods in kernels, and passes every buffer as an argument.
#![allow(clippy::manual_checked_ops, clippy::too_many_arguments)]

mod attention;
mod bits;
mod centre;
mod compact;
pub mod dense;
mod dot;
mod dropout;
mod edges;
mod elementary;
mod index;
mod input;
mod labels;
mod launch;
mod neighbors;
mod nodes;
mod prelude;
mod reduce;
mod scan;
mod softmax;
mod sort;
mod spread;
mod team;
mod tree;
mod tuning;
mod update;

pub use attention::{AttentionGradients, Within, attend, attend_backward, can_attend};
pub use centre::centre;
pub use compact::compact;
pub use dot::edge_dot;
pub use dropout::dropout;
pub use edges::{list_terms, reduce_terms, sum_heads};
pub use elementary::logarithm;
pub use index::{first_bad_index, index_to_slots};
pub use input::{MAX_BINDINGS, MAX_PACKED, packs, writable};
pub use labels::{normalize_labels, place_in_rows, select_from_rows, update_in_rows};
pub use launch::{MAX_ELEMENTS, allocate, part_of};
pub use neighbors::{MAX_WIDTH, farthest_points, find_runs, first_non_finite, knn, top_k};
pub use reduce::{CsrSource, Shaping, product_gradient, reduce};
pub use softmax::softmax;
pub use sort::sort;
pub use spread::{divide_by_degree, share, spread};
pub use team::WIDEST_SUMMED;
pub use tree::Csr;
pub use update::{accumulate, descend};
