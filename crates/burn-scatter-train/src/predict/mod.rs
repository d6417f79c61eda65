//! Applying a trained model.

mod pairs;
mod predictions;
mod predictor;

pub use predictions::Predictions;
pub use predictor::{Predictor, Query};
