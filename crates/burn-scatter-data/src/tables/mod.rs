//! A user's own graph, as a table of nodes and one of edges.

mod cells;
mod edges;
mod encoder;
mod encoding;
mod format;
mod ids;
mod kinds;
mod labels;
mod nodes;
mod read;
mod reading;
mod survey;
mod times;

pub use encoding::TableEncoding;
pub use format::TableFormat;
pub use read::{TableDataset, Tables};
