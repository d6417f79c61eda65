//! A Burn backend on a simulated machine of tiles, in the style of Graphcore's IPU.
//!
//! It tells whether a model fits such a machine, where the memory goes and what the exchange costs.
//! Every tensor lives on the tiles, and burn-scatter's primitives run there as tile programs. Sorting an
//! index and Burn's own operations are computed by Flex, and listed in the [`Report`] as not modelled.
//!
//! With the feature `server`, `TileServer` gives an ordinary `Device` for unchanged models. Without it,
//! [`Tiles`] gives the device of [`TileBackend`], for code that works on Burn's tensor primitives.

mod channel;
mod client;
mod error;
mod host;
mod names;
mod programs;
#[cfg(feature = "server")]
mod server;
mod tiles;
mod transfer;

pub use burn_scatter_machine::{
    Cycles, Dtype, Error as MachineError, Holding, Machine, MachineSpec, Mapping, Operation, Overflow, Report,
};
pub use channel::{TileBackend, TileDevice, TileTensor};
pub use error::{Error, Result};
#[cfg(feature = "server")]
pub use server::TileServer;
pub use tiles::Tiles;
