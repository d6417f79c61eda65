//! The file of a trained model: a [`Description`], and then the weights as safetensors.
//!
//! Format 1 lacks the fields that have defaults.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{CsvEncoding, TableEncoding, TableFormat, TuEncoding};
use serde::{Deserialize, Serialize};

use crate::envelope::{Envelope, damaged};
use crate::examples::LabelScale;
use crate::model::{Architecture, Network, Task};
use crate::scaling::{ColumnScale, Scaling};

const ENVELOPE: Envelope = Envelope { magic: b"burn-scatter gnn model\n", version: 2, flag: "--save" };

/// All that prediction needs beside the weights.
#[derive(Clone, Serialize, Deserialize)]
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

/// How files became a model's inputs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Preparation {
    pub encoding: Encoding,
    pub scaling: Scaling,
    #[serde(default)]
    pub edge_scales: Vec<ColumnScale>,
    pub directed: bool,
    /// Whether edge weights were used.
    pub weighted: bool,
}

/// What the feature columns stand for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "there is one for a model")]
pub enum Encoding {
    /// Those of the data set with this name.
    Named(String),
    /// Format 1's form of `Tables`.
    Csv(CsvEncoding),
    Tables(TableEncoding, TableFormat),
    Tu(TuEncoding),
    Ogb(TuEncoding),
    /// The columns of an array, which have no names.
    Npz,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedModel {
    pub description: Description,
    #[serde(skip)]
    pub weights: Vec<u8>,
}

impl SavedModel {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        ENVELOPE.seal(&self.description, &self.weights)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let (mut description, weights): (Description, _) = ENVELOPE.read(path)?;
            let Architecture { task, outputs, depth, hidden, heads, .. } = description.architecture;
            let has_its_classes = task != Task::Classify || outputs == description.class_names.len();
            ensure!(has_its_classes && ![outputs, depth, hidden, heads].contains(&0), damaged());
            if let Encoding::Csv(columns) = description.preparation.encoding {
                description.preparation.encoding = Encoding::Tables(columns.into(), TableFormat::default());
            }
            Ok(Self { description, weights })
        };
        read().with_context(|| format!("cannot load the model {}", path.display()))
    }

    pub fn network(&self, device: &Device) -> Result<Network> {
        Network::new(&self.description.architecture, &[], 0.0, device).with_weights(self.weights.clone())
    }
}
