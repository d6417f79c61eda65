//! Training: a step, the epochs of one model, and the runs and folds of an experiment.

mod biases;
mod checkpoint;
mod epochs;
mod evaluate;
mod experiment;
mod gradients;
mod ranking;
mod settings;
#[cfg(test)]
mod tests;
mod trainer;

pub use checkpoint::Interrupted;
pub use experiment::{Experiment, Fitted, fit};
pub use settings::Settings;
pub use trainer::Trainer;
