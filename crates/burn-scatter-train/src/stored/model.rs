//! The file of a trained model: a [`Description`], and then the weights as safetensors.
//!
//! Formats 1 to 3 lack some of the fields that have defaults.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use burn_scatter_data::{Direction, Labels};
use serde::{Deserialize, Serialize};

use super::{Envelope, Output, damaged};
use crate::batches::LabelScale;
use crate::data::Preparation;
use crate::model::{Architecture, Layout};
use crate::pairs::Blend;
use crate::{Encoding, Task};

const ENVELOPE: Envelope = Envelope { magic: b"burn-scatter gnn model\n", version: 4, flag: "--save" };

/// All that prediction needs beside the weights.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub architecture: Architecture,
    /// Empty unless the model classifies one target.
    pub class_names: Vec<String>,
    #[serde(default)]
    pub label_scale: LabelScale,
    /// Whether it was trained on samples, and so is meant for graphs that are too large for one step.
    #[serde(default)]
    pub sampled: bool,
    pub preparation: Preparation,
    /// The fan-outs of a model that sees each node's most recent neighbours.
    #[serde(default)]
    pub recent: Option<Vec<usize>>,
    /// For links. Without it the network's score stands alone.
    #[serde(default)]
    pub blend: Option<Blend>,
    /// What is added to the outputs for labels of edges.
    #[serde(default)]
    pub offsets: Vec<f32>,
    /// With labels on the nodes of one of two kinds: whether that is the second.
    #[serde(default)]
    pub labels_targets: Option<bool>,
    /// If there are several.
    #[serde(default)]
    pub targets: Vec<Target>,
    /// Whether those are the tags of sets.
    #[serde(default)]
    pub are_sets: bool,
    /// For a model that takes the labels around each node.
    #[serde(default)]
    pub known: Option<KnownLabels>,
    /// For a database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
}

/// One label that a model predicts: a label column, or one tag of a column of sets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The name of the column or tag. It is empty if the model has only one target.
    pub name: String,
    /// The names of the classes, in the order of their probabilities. The list is empty for numbers and links.
    pub class_names: Vec<String>,
    pub(crate) scale: LabelScale,
}

/// The training labels, which serve again if the model is given the graph of training.
#[derive(Debug, Serialize, Deserialize)]
pub struct KnownLabels {
    /// That of the graph.
    pub fingerprint: u64,
    /// The share of its nodes that trained.
    pub share: f64,
    pub nodes: Vec<u32>,
    /// Of those nodes.
    pub labels: Labels,
}

impl Description {
    pub fn targets(&self) -> Vec<Target> {
        let only =
            || vec![Target { name: String::new(), class_names: self.class_names.clone(), scale: self.label_scale }];
        if self.targets.is_empty() { only() } else { self.targets.clone() }
    }

    /// The names of a target's classes, and the scale of its numbers.
    pub fn target(&self, at: usize) -> (&[String], LabelScale) {
        self.targets.get(at).map_or((&self.class_names, self.label_scale), |target| (&target.class_names, target.scale))
    }
}

/// A trained model in main memory: its weights, and the encoding and scaling of its input.
///
/// To apply it, make a [`Predictor`](crate::Predictor).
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
    /// Fails if the file is missing, damaged, not a model file, or in a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let read = || {
            let (description, weights): (Description, _) = ENVELOPE.read(path.as_ref())?;
            let Architecture { task, outputs, depth, hidden, heads, edge_outputs, .. } = description.architecture;
            let targets = description.targets();
            let widest = targets.iter().map(|target| target.class_names.len().max(1)).max().unwrap_or(1);
            let has_its_classes = task == Task::Link || edge_outputs.unwrap_or(outputs) == targets.len() * widest;
            let has_its_fanouts = description.recent.as_ref().is_none_or(|fanouts| fanouts.len() == depth);
            let sizes = [outputs, depth, hidden, heads, edge_outputs.unwrap_or(1)];
            ensure!(has_its_classes && has_its_fanouts && !sizes.contains(&0), damaged());
            Ok(Self { description: description.into(), weights })
        };
        read().with_context(|| format!("cannot load the model {}", path.as_ref().display()))
    }

    /// Writes the model to a file. An existing file is replaced atomically.
    ///
    /// # Errors
    ///
    /// Fails if the path cannot be written to.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::check(path.as_ref())?.write(&ENVELOPE.seal(&*self.description, &[&self.weights])?)
    }

    /// What the model predicts.
    pub fn task(&self) -> Task {
        self.description.architecture.task
    }

    /// Whether the model predicts edge labels.
    pub fn labels_edges(&self) -> bool {
        self.description.architecture.edge_outputs.is_some()
    }

    /// With two kinds of node: whether the model predicts labels for the second kind, the target nodes of the edges.
    pub fn labels_targets(&self) -> bool {
        self.description.labels_targets == Some(true)
    }

    /// Whether the model was trained on edges with times, and so needs times to predict.
    pub fn uses_times(&self) -> bool {
        self.description.recent.is_some() && self.description.layout.is_none()
    }

    /// The names of the classes, in the order of their probabilities. The list is empty unless the model is a
    /// classifier with one target.
    pub fn class_names(&self) -> &[String] {
        &self.description.class_names
    }

    /// The labels that the model predicts for each example. There is at least one.
    pub fn targets(&self) -> Vec<Target> {
        self.description.targets()
    }

    /// Whether the targets are the tags of a column of sets. Each tag has the classes `0` and `1`.
    pub fn predicts_sets(&self) -> bool {
        self.description.are_sets
    }

    /// Whether the known labels of a node's neighbours are an input. If so, keep the labels that you know in the data
    /// that you predict on.
    pub fn uses_labels(&self) -> bool {
        self.description.architecture.votes.is_some()
    }

    /// Whether the model needs edge features.
    pub fn uses_edge_features(&self) -> bool {
        let Description { preparation, architecture, .. } = &*self.description;
        preparation.steps.widths.map_or(architecture.edge_features.is_some(), |[_, of_edges]| of_edges > 0)
    }

    /// How the columns of the training files became features. A reader needs the encoding to read new files.
    pub fn encoding(&self) -> &Encoding {
        &self.description.preparation.encoding
    }

    /// Whether the training edges were read as directed or undirected.
    pub fn direction(&self) -> Direction {
        if self.description.preparation.directed { Direction::Directed } else { Direction::Undirected }
    }
}
