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
mod statistics;
mod tally;
#[cfg(feature = "targets")]
mod target;
mod tensors;
mod updates;
mod upstream;
mod variants;

pub use runner::{Outcome, run_case};
pub use tally::Tally;
#[cfg(feature = "targets")]
pub use target::{SERVERS, Target, check_stayed_on_tiles};
pub use variants::Variants;
