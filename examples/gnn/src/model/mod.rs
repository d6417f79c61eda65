//! The classifiers that can be trained.

mod classifier;
mod layer;
mod weights;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub(crate) use classifier::Classifier;
pub(crate) use layer::Graph;
pub use weights::Start;

/// The kind of layer that a classifier is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Model {
    /// Graph convolution, the only one that uses edge weights
    Gcn,
    /// GraphSAGE, with the mean of all neighbours
    Sage,
    /// Multi-head graph attention
    Gat,
    /// The graph isomorphism network
    Gin,
}

/// What gets a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Level {
    Nodes,
    Graphs,
}

/// All that decides the shapes of a classifier's parameters. It is saved with them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub model: Model,
    pub level: Level,
    pub features: usize,
    pub classes: usize,
    /// The number of graph layers.
    pub depth: usize,
    /// The width of each head of a hidden layer.
    pub hidden: usize,
    /// 1 for all but attention.
    pub heads: usize,
    /// Whether the networks of a GIN normalise their hidden layer.
    pub batch_norm: bool,
}
