//! Fused and sparse optimizers, and gradient accumulation.
//!
//! [`AdamConfig`] and [`AdamWConfig`] make optimizers that stand where Burn's do. A
//! [`SparseEmbedding`] is trained by a [`SparseOptimizer`], at a cost that follows the rows looked
//! up. All of them follow PyTorch's formulas and defaults, and keep f32 state for half parameters.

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
