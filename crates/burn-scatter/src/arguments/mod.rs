//! The values that the extension traits and the primitives both take.

mod formula;
mod layout;
mod search;
mod tensors;

pub use formula::Formula;
pub use layout::{IndexLayout, Scatter, Span};
pub use search::{Sampling, Search};
pub(crate) use tensors::wide_dtype;
pub use tensors::{Adjacency, EdgeLists, Grouping, Values};
