//! Exact, fast and differentiable scatter operations for [Burn](https://burn.dev).
//!
//! Depend on this crate to use scatter, message passing, neighbour search or sparse optimizers in your own Burn model.
//! Ready-made graph layers are in `burn-scatter-gnn`, which builds on it.
//!
//! A scatter reduces the elements that have the same index. Each such group is a *segment*. Here, segment 1 is empty,
//! and the two tied elements of segment 0 share the gradient:
//!
//! ```
//! use burn::tensor::{Device, Int, Tensor};
//! use burn_scatter::prelude::*;
//!
//! let device = Device::flex().autodiff();
//! let src = Tensor::<1>::from_data([5.0, 5.0, 1.0, 2.0], &device).require_grad();
//! let index = Tensor::<1, Int>::from_data([0, 0, 0, 2], &device);
//!
//! let max = scatter_reduce(src.clone(), 0, index, 3, Reduce::Max)?;
//! assert_eq!(max.try_to_vec_as::<f32>()?, [5.0, 0.0, 2.0]);
//!
//! let gradient = src.grad(&max.sum().backward()).unwrap();
//! assert_eq!(gradient.try_to_vec_as::<f32>()?, [0.5, 0.5, 0.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Overview
//!
//! | family | items |
//! |---|---|
//! | scatter | [`scatter_reduce`], [`scatter_reduce_into`], [`scatter_arg`], [`index_add`], [`index_select`] |
//! | softmax | [`scatter_softmax`], [`scatter_log_softmax`], [`scatter_logsumexp`] |
//! | variance | [`scatter_var`], [`scatter_std`] |
//! | within each segment | [`Segments::attend`], [`Segments::top_k`], [`Segments::padding`] |
//! | message passing | [`Edges::propagate`], [`Edges::propagate_weighted`], [`Edges::propagate_with`], [`Relations`] |
//! | edge scores and attention | [`Edges::edge_dot`], [`Edges::additive_score`], [`Edges::attend`] |
//! | neighbour search | [`nearest`], [`knn`], [`radius`], [`NeighborSearch`], [`top_k_by_inner_product`] |
//! | neighbour graphs | [`knn_graph`], [`radius_graph`], [`periodic_radius_graph`] |
//! | point clouds | [`farthest_points`], [`knn_interpolate`], [`chamfer_loss`] |
//! | labels and loss | [`sparse_cross_entropy`], [`update_scalar_in_rows`], [`select_scalar_from_rows`] |
//! | normalisation, activations, linear maps, dropout | [`nn`] in place of Burn's, [`dense`], [`dropout()`] |
//! | optimizers | Adam, AdamW and sparse embeddings in [`optim`], [`accumulate()`], [`sparse_accumulate`] |
//!
//! If you use an index more than once, prepare it as [`Segments`] or [`Edges`], which check and sort it only once. A
//! bad argument returns an [`Error`]. The repository's `docs/semantics.md` has the rules that all operations share.
//!
//! # Features
//!
//! Flex, Burn's CPU backend, and autodiff are always enabled.
//!
//! | feature | effect |
//! |---|---|
//! | `ndarray` | kernels for Burn's NdArray backend |
//! | `wgpu`, `vulkan`, `metal`, `webgpu`, `cuda`, `rocm` | GPU kernels for the Burn backend of that name |
//! | `remote` | the operations on a burn-remote server, and `register_remote_ops` for that server |
//! | `apple-amx` | matrix products on Apple's matrix units, whose instructions Apple does not document |
//!
//! On a device without kernels, the functions copy their inputs to Flex and their results back. That is correct, but
//! slower.

// Burn deprecates NdArray, which the dispatch macros name.
#![cfg_attr(feature = "ndarray", allow(deprecated))]

// Each module imports only those that are declared before it.
mod error;
mod options;

mod arguments;

mod gates;

mod autodiff;

#[allow(missing_docs, reason = "only `internal` exports from it")]
mod primitives;

#[allow(missing_docs, reason = "only `internal` exports from it")]
mod backends;

pub mod ops;

mod functions;

pub mod memory;
pub mod nn;
pub mod optim;

#[cfg(feature = "_router")]
mod server;

pub use error::{Error, Result};
pub use functions::*;
pub use options::{Base, Extremum, Reduce};
#[cfg(feature = "remote")]
pub use server::register_remote_ops;

/// The functions and types that most programs need.
pub mod prelude {
    pub use crate::functions::{
        Accumulation, Attention, Batch, Cells, Combine, Edges, Factor, MASKED_LABEL, Metric, NeighborGraph,
        NeighborSearch, Neighbors, PeriodicGraph, Points, Relations, Sample, Segments, SelfLoops, Start, accumulate,
        accumulator_scale, accumulator_zero, chamfer_loss, dropout, farthest_points, index_add, index_select, knn,
        knn_graph, knn_interpolate, nearest, nearest_with_distance, periodic_radius_graph, radius, radius_graph,
        scatter_arg, scatter_log_softmax, scatter_logsumexp, scatter_reduce, scatter_reduce_into, scatter_softmax,
        scatter_std, scatter_var, select_scalar_from_rows, sparse_accumulate, sparse_cross_entropy,
        top_k_by_inner_product, update_scalar_in_rows,
    };
    pub use crate::options::{Base, Extremum, Reduce};
}

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/scatter.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/optimizers.md")]
struct Optimizers;

/// For this project's other crates and its tests. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::backends::portable::{force_portable, is_gpu, portable_calls};
    pub use crate::error::or_panic;
    pub use crate::functions::host::uploads::{Pending, Uploads};

    /// What a backend in another crate needs.
    #[cfg(feature = "_router")]
    pub mod backend {
        pub use crate::backends::describe::*;
        pub use crate::backends::wire::{GREETING_ID, ID, decode, encode};
        pub use crate::primitives::*;
        pub use crate::server::{hidden_listener, register_remote_ops};
    }
}
