//! Fused dense operations, on non-empty f32 matrices in row-major order.
//!
//! Burn's CPU backends make one single-threaded pass through memory for each part of such an operation. Here, each task
//! applies all the parts to a run of rows while that run is in the second-level cache. A task multiplies its run with
//! `gemm` on one thread. Sums over rows are kept for each run, and then added in order.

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
