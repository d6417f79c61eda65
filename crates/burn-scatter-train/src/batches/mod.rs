//! The labelled nodes, graphs or pairs of nodes of a data set, and the batches that steps take of them.

mod batch;
mod embedded;
mod examples;
mod lists;
mod parcel;
mod rows;
mod targets;

pub use batch::Batch;
pub use embedded::compacted;
pub use examples::{EVALUATED_GRAPHS, Examples};
pub use parcel::{Parcel, Question};
pub use rows::Rows;
pub use targets::{LabelScale, Targets};
