//! A user's own graph, as a table of nodes and one of edges.

mod cells;
mod classes;
mod edges;
mod encoder;
mod encoding;
mod format;
mod ids;
mod nodes;
mod read;
mod reading;
mod survey;

pub use encoding::TableEncoding;
pub use format::TableFormat;
pub use read::{TableDataset, Tables};
