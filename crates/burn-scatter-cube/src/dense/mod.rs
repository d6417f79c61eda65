//! Fused dense operations, in f32 or f64. No tensor may be empty.

mod epilogue;
mod norm;
mod product;
mod smooth;
mod sums;

pub use epilogue::{Keyed, activate, activation_gradient};
pub use norm::{BatchNorm, column_moments};
pub use product::{batched_product, linear, weight_gradient};
pub use sums::column_sums;
