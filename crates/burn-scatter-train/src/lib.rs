//! Trains a graph neural network for nodes, graphs, links, edges or the rows of a database, saves it, and applies it.
//!
//! ```
//! use burn::tensor::Device;
//! use burn_scatter_data::karate_club;
//! use burn_scatter_train::{Config, Model, Predictor, fit};
//!
//! let device = Device::flex();
//! let fitted = fit(karate_club(), &Config { model: Some(Model::Sage), ..Config::default() }, &device)?;
//! let predictions = Predictor::new(&fitted.model, &device)?.predict(karate_club().graph)?;
//! assert_eq!(predictions.class(33), Some("1"));
//! # anyhow::Ok(())
//! ```
//!
//! [`fit`] is the short way. An [`Experiment`] also reports progress, keeps a checkpoint, and shares steps among a
//! [`Team`] of servers. Nothing here prints. An error names a field of [`Config`] in backquotes.

mod batches;
mod config;
mod data;
mod explain;
mod model;
mod pairs;
mod predict;
mod runs;
mod scores;
mod stored;
mod training;
mod workers;

pub use anyhow::{Error, Result};
pub use config::{Config, Extra};
pub use data::{Data, Encoding};
pub use explain::{Node, Part, Reason, Reasons, Subject};
pub use model::{Model, Task};
pub use pairs::Link;
pub use predict::{Predictions, Predictor, Query};
pub use runs::{Baseline, Epoch, History, Mark, Mistakes, Progress, Run, TargetRun};
pub use scores::{Measure, Scores};
pub use stored::{SavedModel, Target};
pub use training::{Experiment, Fitted, Interrupted, fit};
pub use workers::Team;

/// For this project's trainer, tests and benchmarks. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::batches::Examples;
    pub use crate::model::Start;
    pub use crate::scores::mean;
    pub use crate::stored::Output;
    pub use crate::training::{Settings, Trainer, is_early_checkpoint};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/training-in-rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/databases.md")]
struct Databases;
