//! Trains graph neural networks with burn-scatter.

pub mod backend;
pub mod cli;
#[cfg(feature = "remote")]
mod connect;
#[cfg(feature = "remote")]
pub mod serve;
mod session;
pub mod train;
