//! Fused and sparse optimizers, and gradient accumulation.
//!
//! - [`AdamConfig`] and [`AdamWConfig`] replace Burn's types of the same names.
//! - A [`SparseOptimizer`] trains a [`SparseEmbedding`], in a time that depends on the number of rows looked up.
//! - [`GradientAccumulator`] sums or averages gradients over micro-batches.
//!
//! The optimizers use PyTorch's formulas and defaults, and keep their state in f32 for f16 and bf16 parameters.
//! Warnings go to the `log` crate, or to standard error if no logger accepts them.

mod accumulator;
mod adam;
mod embedding;
mod loads;
mod lookup;
mod misuse;
mod record;
mod resume;
mod settings;
mod sparse;
mod state;

pub use accumulator::GradientAccumulator;
pub use adam::{Adam, AdamConfig, AdamWConfig};
pub use embedding::{SparseEmbedding, SparseEmbeddingConfig};
pub use lookup::{Lookup, SparseGradient};
pub use resume::restore_ids;
pub use sparse::{SparseAdagradConfig, SparseAdamConfig, SparseOptimizer};
