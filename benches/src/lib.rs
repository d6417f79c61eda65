//! The work that is timed, shared by `benches/compare` and the divan benchmarks.

mod form;
mod inputs;
pub mod workloads;

pub use form::{Form, Library, Output, Outputs};
pub use inputs::Inputs;
