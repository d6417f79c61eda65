//! A Burn backend on a simulated machine of tiles, in the style of Graphcore's IPU.
//!
//! It tells whether a model fits such a machine, where the memory goes and how long a step takes. Every
//! tensor lives on the tiles, and burn-scatter's primitives and most of Burn's operations run there as tile
//! programs. Flex computes the rest, which the [`Report`] lists as not modelled.
//!
//! With the feature `server`, `TileServer` gives an ordinary `Device` for unchanged models. Without it,
//! [`Tiles`] gives the device of [`TileBackend`], for code that works on Burn's tensor primitives.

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
