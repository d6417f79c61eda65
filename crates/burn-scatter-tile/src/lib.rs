//! A Burn backend that simulates an accelerator in the style of Graphcore's IPU: many small processors, called tiles,
//! each with its own memory.
//!
//! Depend on this crate to learn whether a model fits such a machine, where the memory goes, and how long a training
//! step would take.
//!
//! ```
//! # #[cfg(feature = "server")] {
//! use burn::tensor::Tensor;
//! use burn_scatter_tile::{MachineSpec, TileServer};
//!
//! let tiles = TileServer::start(MachineSpec::GC200)?;
//! let x = Tensor::<2>::ones([64, 64], &tiles.device());
//! let total = x.clone().matmul(x).sum();
//! assert_eq!(total.try_to_vec_as::<f32>()?, [64.0 * 64.0 * 64.0]);
//!
//! let report = tiles.report();
//! assert!(report.overflow.is_none() && report.cycles.total() > 0);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! All tensors are stored on the tiles. burn-scatter's operations and most of Burn's also run there. Flex, Burn's CPU
//! backend, computes the others, and the [`Report`] lists them as not modelled. `docs/tiles.md` in the repository
//! describes the simulation and its accuracy.
//!
//! # Features
//!
//! - `server` adds `TileServer`, which provides an ordinary Burn `Device` for unchanged models. Most users need it.
//!   Without it there is only [`Tiles`], which provides a device of [`TileBackend`] for code that works on Burn's
//!   tensor primitives.

mod backend;
mod burn_ops;
mod error;
mod host;
mod names;
mod programs;
#[cfg(feature = "server")]
mod server;
mod store;
mod tiles;
mod trace;
mod transfer;

pub use backend::{TileBackend, TileDevice, TileTensor};
pub use burn_scatter_machine::{
    Advice, Cycles, Dtype, Error as MachineError, Holding, KindTotal, Machine, MachineSpec, Mapping, Moment, Operation,
    OperationKind, Overflow, Report, Step,
};
pub use error::{Error, Result};
#[cfg(feature = "server")]
pub use server::TileServer;
pub use tiles::Tiles;

#[cfg(all(doctest, feature = "server"))]
#[doc = include_str!("../../../docs/tiles.md")]
struct Manual;
