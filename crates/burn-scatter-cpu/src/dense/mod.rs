//! The dense steps of a model, on f32 matrices in row-major order that have at least one element.
//!
//! Burn's CPU backends take a pass through memory, on one thread, for each operation that these are
//! made of. Here each task takes a run of rows through all of them while it is in the cache.

mod attention;
mod batch_norm;
mod columns;
mod cross_entropy;
mod degrees;
mod epilogue;
mod in_out;
mod layer_norm;
mod linear;
mod matmul;
mod smooth;
mod sparse;
mod top_k;

pub use attention::SegmentAttention;
pub use batch_norm::{BatchNorm, column_moments};
pub use columns::column_sums;
pub use cross_entropy::{cross_entropy, cross_entropy_gradient};
pub use degrees::divide_by_degree;
pub use epilogue::Epilogue;
pub use in_out::InOut;
pub use layer_norm::Norm;
pub use linear::{Gated, Holds, Linear, Term, weight_gradient};
pub use top_k::top_k;
