//! The work that is timed, shared by `benches/compare` and the divan benchmarks.

mod form;
mod inputs;
mod peak;
pub mod workloads;

pub use form::{Form, Library, Output, Outputs};
pub use inputs::Inputs;
pub use peak::peak_gflops;
