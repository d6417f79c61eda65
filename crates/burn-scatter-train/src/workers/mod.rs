//! Where batches are worked on: one device, or several servers.

mod devices;
mod inference;
mod team;

pub use devices::{Replica, Workers};
pub use inference::{Inference, read_finite};
pub use team::Team;
