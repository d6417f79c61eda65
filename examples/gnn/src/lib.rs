//! Trains graph neural networks with burn-scatter.

pub mod backend;
pub mod cli;
#[cfg(feature = "remote")]
mod connect;
mod data;
mod envelope;
pub mod examples;
pub mod model;
mod saved;
mod scaling;
#[cfg(feature = "remote")]
pub mod serve;
mod session;
#[cfg(feature = "tile")]
mod tile;
pub mod train;
