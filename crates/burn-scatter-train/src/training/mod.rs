//! Training: a step, the epochs of one model, and the runs and folds of an experiment.

mod admission;
mod average;
mod baselines;
mod biases;
mod checkpoint;
mod choice;
mod comparison;
mod database;
mod description;
mod epochs;
mod evaluate;
mod experiment;
mod gradients;
mod memory;
mod ranking;
mod settings;
#[cfg(test)]
mod tests;
mod trainer;

pub use checkpoint::{Interrupted, is_early_checkpoint};
pub use experiment::{Experiment, Fitted, fit};
pub use settings::Settings;
pub use trainer::Trainer;
