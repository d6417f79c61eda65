//! The hyperparameters.

use std::num::NonZeroUsize;

use serde::Serialize;

use crate::examples::{Examples, Targets};
use crate::model::{Architecture, Level, Model, Task};

/// The hyperparameters that a user may change.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The width of a hidden layer, or of each of its heads.
    pub hidden: NonZeroUsize,
    /// The probability of dropping a value in training, from 0 to below 1.
    pub dropout: f64,
    /// Adam's first learning rate.
    pub learning_rate: f64,
    /// The number of graphs in a step, or of seeds if one graph is sampled. Otherwise its nodes are trained all at once.
    pub batch_size: NonZeroUsize,
    /// The number of graph layers. With another than the published one, they become residual blocks.
    pub layers: NonZeroUsize,
}

/// The settings that a user has changed.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Choices {
    pub hidden: Option<NonZeroUsize>,
    pub dropout: Option<f64>,
    pub learning_rate: Option<f64>,
    pub batch_size: Option<NonZeroUsize>,
    pub layers: Option<NonZeroUsize>,
}

impl Choices {
    pub fn settings(&self, examples: &Examples) -> Settings {
        let hops = examples.sampled().map(|graph| graph.fanouts.len());
        let layers = hops.or(self.layers.map(NonZeroUsize::get)).unwrap_or(usual_depth(examples));
        let (hidden, dropout, learning_rate) = match (examples.task(), examples.level(), examples.model) {
            (_, level, model) if is_residual(examples, layers) => {
                (if model.has_heads() { 16 } else { 64 }, 0.2, if level == Level::Nodes { 0.003 } else { 0.001 })
            }
            (Task::Link, _, model) => (if model.has_heads() { 8 } else { 64 }, 0.0, 0.01),
            (_, Level::Nodes, Model::Gcn | Model::Sage) => (16, 0.5, 0.01),
            (_, Level::Nodes, Model::Gat) => (8, 0.6, 0.005),
            (_, Level::Graphs, Model::Gat) => (8, 0.5, 0.01),
            _ => (32, 0.5, 0.01),
        };
        let positive = |count| NonZeroUsize::new(count).expect("no usual size is 0");
        Settings {
            hidden: self.hidden.unwrap_or(positive(hidden)),
            dropout: self.dropout.unwrap_or(dropout),
            learning_rate: self.learning_rate.unwrap_or(learning_rate),
            batch_size: self.batch_size.unwrap_or(positive(if hops.is_some() { 512 } else { 32 })),
            layers: positive(layers),
        }
    }
}

impl Settings {
    /// Those of the papers on GCN and GAT for nodes, and of that on GIN for graphs. GraphSAGE borrows them, and the
    /// models with edge features have the trainer's own.
    pub fn published(examples: &Examples) -> Self {
        Choices::default().settings(examples)
    }

    pub(crate) fn architecture(&self, examples: &Examples) -> Architecture {
        let Examples { model, features, edge_features, .. } = *examples;
        let (level, task, depth, hidden) = (examples.level(), examples.task(), self.layers.get(), self.hidden.get());
        let residual = is_residual(examples, depth);
        let heads = match (model.has_heads(), level, residual) {
            (false, ..) => 1,
            (true, Level::Nodes, false) => 8,
            (true, ..) => 4,
        };
        let outputs = match examples.targets {
            // With a value for how readily a node links.
            _ if task == Task::Link => (heads * hidden + 1) * if examples.has_directed_links() { 2 } else { 1 },
            Targets::Classes { count, .. } => count,
            Targets::Numbers { .. } => 1,
        };
        let batch_norm = (model, level, residual) == (Model::Gin, Level::Graphs, false);
        Architecture {
            model,
            level,
            task,
            features,
            edge_features,
            outputs,
            depth,
            hidden,
            heads,
            batch_norm,
            residual,
        }
    }
}

fn usual_depth(examples: &Examples) -> usize {
    if examples.level() == Level::Nodes { 2 } else { 4 }
}

/// The published designs are for their own depth, and drop too much of their input to give a number.
fn is_residual(examples: &Examples, layers: usize) -> bool {
    layers != usual_depth(examples) || examples.model.takes_edge_features() || examples.task() == Task::Regress
}
