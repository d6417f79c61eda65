//! What TU and OGB share: files of numbers with no header, and the features that they become.

mod encoding;
mod features;
mod grid;

pub use encoding::{TuEdgeEncoding, TuEncoding};
pub(crate) use features::FeatureGrids;
pub(crate) use grid::{Grid, Number, has_only_whole_numbers};
