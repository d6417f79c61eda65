//! Applying a trained model.

mod known;
mod pairs;
mod predictions;
mod predictor;
mod rows;

pub use predictions::Predictions;
pub use predictor::{Predictor, Query};
