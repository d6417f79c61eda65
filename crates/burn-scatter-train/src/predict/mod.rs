//! Applying a trained model.

mod links;
mod predictions;
mod predictor;

pub use links::Link;
pub use predictions::Predictions;
pub use predictor::{Predictor, Query};
