//! Where batches are worked on: one device, or several servers.

mod devices;
mod inference;
mod rows;
mod team;

pub use devices::{Replica, Workers};
pub use inference::{Inference, read_finite};
pub use rows::infer_rows;
pub use team::Team;
