//! The files that training writes.

mod envelope;
mod model;
mod output;

pub use envelope::{Envelope, damaged};
pub use model::{Description, KnownLabels, SavedModel, Target};
pub use output::Output;
