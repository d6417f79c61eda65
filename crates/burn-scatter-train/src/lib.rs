//! Trains, saves and applies graph neural networks, with no model code of your own.
//!
//! This is the library behind the `gnn` program. It predicts classes or numbers for nodes, edges, whole graphs or the
//! rows of a database, and it predicts links. Depend on it to train from your own program, or to apply a saved model in
//! a service. To write your own model, use `burn-scatter-gnn` instead. The crate has no cargo features.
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
//! | Task | Item |
//! |---|---|
//! | choose the settings | [`Config`] |
//! | train in one call | [`fit`] |
//! | train with progress reports, a checkpoint or several servers | [`Experiment`] |
//! | save or load a model | [`SavedModel`] |
//! | apply a model, or explain a prediction | [`Predictor`] |
//!
//! The crate prints nothing: it returns its warnings as strings. A message that refers to a field of [`Config`] puts
//! the field's name in backquotes.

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
