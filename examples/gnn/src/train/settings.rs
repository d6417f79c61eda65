//! The hyperparameters.

use std::num::NonZeroUsize;

use crate::examples::Examples;
use crate::model::{Architecture, Level, Model};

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
    /// The number of graphs in a step. Nodes are trained all at once.
    pub batch_size: NonZeroUsize,
}

impl Settings {
    /// Those of the papers on GCN and GAT for nodes, and of that on GIN for graphs. The other
    /// models borrow them.
    pub fn published(examples: &Examples) -> Self {
        let (hidden, dropout, learning_rate) = match (examples.level(), examples.model) {
            (Level::Nodes, Model::Gcn | Model::Sage) => (16, 0.5, 0.01),
            (Level::Nodes, Model::Gat) => (8, 0.6, 0.005),
            (Level::Graphs, Model::Gat) => (8, 0.5, 0.01),
            (Level::Nodes, Model::Gin) | (Level::Graphs, _) => (32, 0.5, 0.01),
        };
        let positive = |count| NonZeroUsize::new(count).expect("no published size is 0");
        Self { hidden: positive(hidden), dropout, learning_rate, batch_size: positive(32) }
    }

    pub(crate) fn architecture(&self, examples: &Examples) -> Architecture {
        let (model, level) = (examples.model, examples.level());
        let (depth, attention_heads) = if level == Level::Nodes { (2, 8) } else { (4, 4) };
        let heads = if model == Model::Gat { attention_heads } else { 1 };
        let (features, classes) = (examples.features, examples.classes);
        let batch_norm = (model, level) == (Model::Gin, Level::Graphs);
        Architecture { model, level, features, classes, depth, hidden: self.hidden.get(), heads, batch_norm }
    }
}
