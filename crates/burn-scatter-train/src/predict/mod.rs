//! Applying a trained model.

mod known;
mod pairs;
mod predictions;
mod predictor;

pub use predictions::Predictions;
pub use predictor::{Predictor, Query};
