//! The `gnn` program, which trains graph neural networks and predicts with them. Run `gnn --help` to use it.
//!
//! This crate contains the program's flags, reports and backends. To train from your own Rust code, depend on
//! `burn-scatter-train`, which does the work.

pub mod backend;
pub mod cli;
#[cfg(feature = "remote")]
mod connect;
#[cfg(feature = "remote")]
pub mod serve;
