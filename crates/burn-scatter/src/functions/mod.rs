//! The public API. It checks arguments once and dispatches; it computes nothing.

mod accumulate;
mod attention;
pub(crate) mod call;
mod concat;
pub mod dense;
mod dropout;
mod edges;
pub mod elementary;
mod factor;
mod index;
mod labels;
mod loops;
mod messages;
mod neighbors;
mod positions;
mod propagate;
mod relations;
mod scatter;
mod segments;
mod statistics;
mod top_k;

pub use accumulate::{Accumulation, accumulate, accumulator_scale, accumulator_zero, sparse_accumulate};
pub use attention::Attention;
pub use dropout::{DropoutModule, dropout};
pub use edges::Edges;
pub use factor::Factor;
pub use index::{first_non_finite, first_true};
pub use labels::{MASKED_LABEL, select_scalar_from_rows, sparse_cross_entropy, update_scalar_in_rows};
pub use messages::Combine;
pub use neighbors::*;
pub use relations::Relations;
pub use scatter::{index_add, index_select, scatter_arg, scatter_reduce, scatter_reduce_into};
pub use segments::Segments;
pub use statistics::{scatter_log_softmax, scatter_logsumexp, scatter_softmax, scatter_std, scatter_var};
pub use top_k::{TopK, top_k_by_inner_product};
