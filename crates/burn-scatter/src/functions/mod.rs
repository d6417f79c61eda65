//! The public API. It checks arguments once and dispatches; it computes nothing.

mod call;
mod concat;
mod dropout;
mod edges;
mod index;
mod labels;
mod neighbors;
mod scatter;
mod segments;

pub use dropout::dropout;
pub use edges::Edges;
pub use labels::{MASKED_LABEL, select_scalar_from_rows, sparse_cross_entropy, update_scalar_in_rows};
pub use neighbors::*;
pub use scatter::{index_add, index_select, scatter_arg, scatter_reduce, scatter_reduce_into};
pub use segments::Segments;
