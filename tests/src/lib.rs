//! Runs conformance cases on any backend, through the public API only.

mod arguments;
pub mod case;
mod compare;
pub mod gpu;
mod messages;
mod operations;
pub mod reference;
mod runner;
mod searches;
#[cfg(feature = "targets")]
mod servers;
mod statistics;
mod tally;
mod target;
mod tensors;
mod updates;
mod upstream;
mod variants;

pub use runner::{Outcome, run_case};
#[cfg(feature = "targets")]
pub use servers::check_stayed_on_tiles;
pub use tally::Tally;
pub use target::Target;
pub use variants::Variants;

/// How many remote servers there can be.
pub const SERVERS: usize = 6;
