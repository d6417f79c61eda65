//! The `gnn` program: flags, files, progress and reports around `burn-scatter-train`, and the backends that it opens.

pub mod backend;
pub mod cli;
#[cfg(feature = "remote")]
mod connect;
#[cfg(feature = "remote")]
pub mod serve;
