//! Runs conformance cases on any backend, through the public API only.

pub mod case;
mod compare;
mod messages;
mod operations;
pub mod reference;
mod runner;
mod searches;
mod statistics;
mod target;
mod tensors;
mod updates;

pub use runner::{Outcome, check, run_case};
pub use target::{SERVERS, Target, check_stayed_on_tiles};
