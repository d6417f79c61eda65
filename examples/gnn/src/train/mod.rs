//! Training.
//!
//! ```
//! use burn::tensor::Device;
//! use gnn::examples::Examples;
//! use gnn::model::{Model, Start};
//! use gnn::train::{Settings, Trainer};
//!
//! let data = burn_scatter_data::karate_club();
//! let examples = Examples::nodes(&data, Model::Gat, &Device::flex())?;
//! let mut trainer = Trainer::new(&examples, &Settings::published(&examples), Start::Seed(0))?;
//! let loss = trainer.step(&examples.batch(&data.train)?)?;
//! assert!(loss > 0.0);
//! # anyhow::Ok(())
//! ```

mod checkpoint;
mod evaluate;
mod experiment;
mod fit;
mod gradients;
mod inference;
mod scores;
mod settings;
mod team;
#[cfg(test)]
mod tests;
mod trainer;
mod workers;

use anyhow::Result;

pub(crate) use checkpoint::{Checkpoint, Interrupted};
pub(crate) use evaluate::{Probabilities, read_finite};
pub(crate) use experiment::{Experiment, Outcome, Plan, Progress, Run};
pub(crate) use fit::Epoch;
#[cfg(test)]
pub(crate) use fit::History;
pub(crate) use inference::infer;
pub(crate) use scores::{Measure, Scores, mean};
pub(crate) use settings::Choices;
pub use settings::Settings;
pub(crate) use team::Team;
pub use trainer::Trainer;
pub(crate) use workers::Workers;

use crate::examples::Examples;
use crate::model::Start;

/// The loss of each of some steps on one batch of `items`, without dropout and from [`Start::Formula`].
///
/// No random generator takes part, so every backend should follow the same curve.
///
/// # Errors
///
/// Those of [`Examples::batch`] and [`Trainer::step`].
pub fn loss_curve(examples: &Examples, items: &[u32], steps: usize) -> Result<Vec<f32>> {
    let settings = Settings { dropout: 0.0, ..Settings::published(examples) };
    let (mut trainer, batch) = (Trainer::new(examples, &settings, Start::Formula)?, examples.batch(items)?);
    (0..steps).map(|_| trainer.step(&batch)).collect()
}
