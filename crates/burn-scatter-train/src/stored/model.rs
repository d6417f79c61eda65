//! The file of a trained model: a [`Description`], and then the weights as safetensors.
//!
//! Format 1 lacks the fields that have defaults.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use burn_scatter_data::Direction;
use serde::{Deserialize, Serialize};

use super::{Envelope, Output, damaged};
use crate::batches::LabelScale;
use crate::data::Preparation;
use crate::model::Architecture;
use crate::{Encoding, Task};

const ENVELOPE: Envelope = Envelope { magic: b"burn-scatter gnn model\n", version: 2, flag: "--save" };

/// All that prediction needs beside the weights.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub architecture: Architecture,
    /// Empty unless the model classifies.
    pub class_names: Vec<String>,
    #[serde(default)]
    pub label_scale: LabelScale,
    /// Whether it was trained on samples, and so is meant for graphs that are too large for one step.
    #[serde(default)]
    pub sampled: bool,
    pub preparation: Preparation,
}

/// A trained model in main memory: its weights, and how data becomes its input.
#[derive(Clone, Debug)]
pub struct SavedModel {
    pub(crate) description: Arc<Description>,
    pub(crate) weights: Vec<u8>,
}

impl SavedModel {
    /// Reads a file that [`save`](Self::save) or `gnn train --save` wrote, in this or any earlier version.
    ///
    /// # Errors
    ///
    /// A file that is missing, damaged, foreign or of a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let read = || {
            let (description, weights): (Description, _) = ENVELOPE.read(path.as_ref())?;
            let Architecture { task, outputs, depth, hidden, heads, .. } = description.architecture;
            let has_its_classes = task != Task::Classify || outputs == description.class_names.len();
            ensure!(has_its_classes && ![outputs, depth, hidden, heads].contains(&0), damaged());
            Ok(Self { description: description.into(), weights })
        };
        read().with_context(|| format!("cannot load the model {}", path.as_ref().display()))
    }

    /// Writes the model. An earlier file is replaced whole or not at all.
    ///
    /// # Errors
    ///
    /// A place that cannot be written to.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::check(path.as_ref())?.write(&ENVELOPE.seal(&*self.description, &self.weights)?)
    }

    /// What it predicts.
    pub fn task(&self) -> Task {
        self.description.architecture.task
    }

    /// The names of its classes, in the order of their probabilities. There are none unless it classifies.
    pub fn class_names(&self) -> &[String] {
        &self.description.class_names
    }

    /// What its feature columns stand for, which a reader needs for new files.
    pub fn encoding(&self) -> &Encoding {
        &self.description.preparation.encoding
    }

    /// How the edges of its training data were read.
    pub fn direction(&self) -> Direction {
        if self.description.preparation.directed { Direction::Directed } else { Direction::Undirected }
    }
}
