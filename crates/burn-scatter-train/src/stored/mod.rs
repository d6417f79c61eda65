//! The files that training writes.

mod envelope;
mod model;
mod output;

pub use envelope::{Envelope, damaged};
pub use model::{Description, SavedModel};
pub use output::Output;
