//! Accumulators and optimizers.

pub mod accumulators;
pub mod embeddings;
pub mod misuse;
pub mod optimizers;
