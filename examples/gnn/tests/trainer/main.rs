//! The trainer as its users run it. One test binary, since linking Burn is slow.

#[cfg(unix)]
mod checkpoints;
mod databases;
mod defaults;
mod explain;
mod files;
mod folders;
mod graphs;
mod kinds;
#[cfg(feature = "remote")]
mod library;
mod links;
mod local;
mod memory;
mod page;
mod predict;
mod process;
#[cfg(feature = "remote")]
mod remote;
mod sampling;
mod tables;
mod targets;
mod tasks;
mod tile;
