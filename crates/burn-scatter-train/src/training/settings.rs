//! The hyperparameters.

use crate::batches::{Examples, Targets};
use crate::model::{Architecture, Level};
use crate::{Config, Model, Task};

/// The hyperparameters of a [`Config`], with those that it leaves open filled in.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "`Config` describes them")]
pub struct Settings {
    pub model: Model,
    pub hidden: usize,
    pub dropout: f64,
    pub learning_rate: f64,
    pub batch_size: usize,
    /// With another number than the published one, the layers become residual blocks.
    pub layers: usize,
}

impl Settings {
    /// The defaults are those of the papers on GCN and GAT for nodes, and of that on GIN for graphs. GraphSAGE borrows
    /// them, and the models with edge features have the trainer's own.
    pub fn new(config: &Config, examples: &Examples) -> Self {
        let (model, hops) = (config.model, config.fanout.as_ref().map(Vec::len));
        let layers = hops.or(config.layers).unwrap_or(usual_depth(examples));
        let (hidden, dropout, learning_rate) = match (examples.task(), examples.level(), model) {
            (_, level, _) if is_residual(examples, model, layers) => {
                (if model.has_heads() { 16 } else { 64 }, 0.2, if level == Level::Nodes { 0.003 } else { 0.001 })
            }
            (Task::Link, ..) => (if model.has_heads() { 8 } else { 64 }, 0.0, 0.01),
            (_, Level::Nodes, Model::Gcn | Model::Sage) => (16, 0.5, 0.01),
            (_, Level::Nodes, Model::Gat) => (8, 0.6, 0.005),
            (_, Level::Graphs, Model::Gat) => (8, 0.5, 0.01),
            _ => (32, 0.5, 0.01),
        };
        Self {
            model,
            hidden: config.hidden.unwrap_or(hidden),
            dropout: config.dropout.unwrap_or(dropout),
            learning_rate: config.learning_rate.unwrap_or(learning_rate),
            batch_size: config.batch_size.unwrap_or(if hops.is_some() { 512 } else { 32 }),
            layers,
        }
    }

    pub(crate) fn architecture(&self, examples: &Examples) -> Architecture {
        let Self { model, hidden, layers: depth, .. } = *self;
        let (level, task, residual) = (examples.level(), examples.task(), is_residual(examples, model, depth));
        let (features, edge_features) =
            (examples.features, examples.edge_features.filter(|_| model.takes_edge_features()));
        let heads = match (model.has_heads(), level, residual) {
            (false, ..) => 1,
            (true, Level::Nodes, false) => 8,
            (true, ..) => 4,
        };
        let outputs = match examples.targets {
            // With a value for how readily a node links.
            _ if task == Task::Link => {
                (heads * hidden + 1) * if examples.has_directed_links() == Some(true) { 2 } else { 1 }
            }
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
fn is_residual(examples: &Examples, model: Model, layers: usize) -> bool {
    layers != usual_depth(examples) || model.takes_edge_features() || examples.task() == Task::Regress
}
