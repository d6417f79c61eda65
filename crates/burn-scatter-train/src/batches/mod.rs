//! The labelled nodes, graphs or pairs of nodes of a data set, and the batches that steps take of them.

mod batch;
mod examples;
mod links;
mod parcel;
mod targets;

pub use batch::{Batch, matrix};
pub use examples::Examples;
pub use parcel::Parcel;
pub use targets::{LabelScale, Targets};
