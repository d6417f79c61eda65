//! Exact, fast and differentiable scatter operations for [Burn](https://burn.dev).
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
//! An index that serves more than one call is best prepared, as [`Segments`] or [`Edges`]. The
//! steps between graph layers are in [`nn`] and [`dense`], and the optimizers in [`optim`].
//!
//! # Features
//!
//! Flex and autodiff are always on. `ndarray`, `wgpu`, `vulkan`, `metal`, `webgpu`, `cuda`, `rocm`
//! and `remote` add kernels for the Burn backend of that name. On any other device the inputs
//! are moved to Flex and the result back, which is right but slower. `apple-amx` lets matrix
//! products use the matrix units of Apple's processors, whose instructions Apple does not document.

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
