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
//! optimizers are in [`optim`].
//!
//! # Features
//!
//! Flex and autodiff are always on. `ndarray`, `wgpu`, `vulkan`, `metal`, `webgpu`, `cuda`, `rocm`
//! and `remote` add kernels for the Burn backend of that name. On any other device the inputs
//! are moved to Flex and the result back, which is right but slower.

// Burn deprecates NdArray, which the dispatch macros name.
#![cfg_attr(feature = "ndarray", allow(deprecated))]

mod autodiff;
#[allow(missing_docs, reason = "only `internal` exports from it")]
mod backends;
mod error;
#[allow(missing_docs, reason = "only `internal` exports from it")]
mod executor;
mod functions;
pub mod ops;
pub mod optim;
mod options;

#[cfg(feature = "remote")]
pub use backends::router::register_remote_ops;
pub use error::{Error, Result};
pub use functions::*;
pub use options::{Base, Extremum, Reduce};

/// The functions and types that most programs need.
pub mod prelude {
    pub use crate::functions::*;
    pub use crate::options::{Base, Extremum, Reduce};
}

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;

/// For this project's other crates and its tests. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::backends::portable::{force_portable, portable_calls};

    /// What the layers need.
    pub mod dense {
        pub use crate::functions::dense::{Activation, activate, affine, normalize};
    }

    /// What an executor in another crate needs.
    #[cfg(feature = "_router")]
    pub mod executor {
        pub use crate::backends::buffer::kernel_dtype;
        pub use crate::backends::router::register_remote_ops;
        pub use crate::backends::wire::{ID, decode};
        pub use crate::backends::{dot_shape, kernel_gate, kernel_layout, kernel_search, kernel_spec, kernel_touched};
        pub use crate::executor::{Inputs, Op};
    }
}
