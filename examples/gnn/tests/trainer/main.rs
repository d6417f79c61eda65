//! The trainer as its users run it. One test binary, since linking Burn is slow.

mod files;
mod folders;
mod graphs;
mod library;
mod local;
mod predict;
mod process;
#[cfg(feature = "remote")]
mod remote;
mod tile;
