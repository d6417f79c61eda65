//! What decides the shape of a network.

use serde::{Deserialize, Serialize};

use super::Decoder;

/// The kind of layer that a network is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Model {
    /// Graph convolution, with edge weights.
    Gcn,
    /// GraphSAGE, with the mean of all neighbours.
    Sage,
    /// Multi-head graph attention.
    Gat,
    /// The graph isomorphism network.
    Gin,
    /// Attention that depends on both ends together, and on edge features.
    Gatv2,
    /// A graph transformer, with edge features.
    Transformer,
    /// GIN with edge features.
    Gine,
    /// The mean, extremes and deviation of the messages, with edge features.
    Pna,
}

impl Model {
    /// Every kind.
    pub const ALL: [Self; 8] =
        [Self::Gcn, Self::Sage, Self::Gat, Self::Gin, Self::Gatv2, Self::Transformer, Self::Gine, Self::Pna];

    /// Whether it uses the features of edges, and their weights as one more.
    pub fn takes_edge_features(self) -> bool {
        matches!(self, Self::Gatv2 | Self::Transformer | Self::Gine | Self::Pna)
    }

    pub(crate) fn has_heads(self) -> bool {
        matches!(self, Self::Gat | Self::Gatv2 | Self::Transformer)
    }
}

/// What is predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// A class for each node, edge or graph.
    #[default]
    Classify,
    /// A number for each node, edge or graph.
    Regress,
    /// Whether two nodes have an edge.
    Link,
}

/// What is described by one row of a network's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Nodes,
    Graphs,
}

/// All that decides the shapes of a network's parameters. It is saved with them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Architecture {
    pub model: Model,
    pub level: Level,
    #[serde(default)]
    pub task: Task,
    pub features: usize,
    #[serde(default)]
    pub edge_features: Option<usize>,
    /// The classes or 1 for a number, times the targets; or the width of a node's row for pairs.
    #[serde(alias = "classes")]
    pub outputs: usize,
    /// The number of graph layers.
    pub depth: usize,
    /// The width of each head of a hidden layer.
    pub hidden: usize,
    /// 1 for all but attention.
    pub heads: usize,
    /// Whether the networks of a GIN normalise their hidden layer.
    pub batch_norm: bool,
    /// Whether the layers are residual blocks; otherwise they are stacked as published.
    #[serde(default)]
    pub residual: bool,
    /// Whether the features stand for rows of a table of embeddings, whose sums the network takes.
    #[serde(default)]
    pub embedded: bool,
    /// Whether the sources and the targets of its pairs are two kinds of node.
    #[serde(default)]
    pub two_kinds: bool,
    /// For labels of edges: the classes, or 1 for a number.
    #[serde(default)]
    pub edge_outputs: Option<usize>,
    /// The width that the edges' features are mapped to before the layers take them, if they are many.
    #[serde(default)]
    pub edge_embedding: Option<usize>,
    /// The width of a node's row of the training labels around it, if those are an input.
    #[serde(default)]
    pub votes: Option<usize>,
}

impl Architecture {
    /// `None` unless it predicts something of pairs.
    pub fn decoder(&self) -> Option<Decoder> {
        let decoders = [false, true].map(|is_directed| Decoder::new(self.edge_outputs, self.two_kinds, is_directed));
        let is_directed = decoders[0].width(self.heads * self.hidden) != self.outputs;
        (self.task == Task::Link || self.edge_outputs.is_some()).then_some(decoders[usize::from(is_directed)])
    }

    pub fn has_own_rows(&self) -> bool {
        self.decoder().is_some_and(Decoder::has_own_rows)
    }

    /// The width of the network's input.
    pub fn inputs(&self) -> usize {
        match (self.embedded, self.has_own_rows()) {
            (false, _) => self.features,
            (true, false) => self.heads * self.hidden,
            (true, true) => self.outputs,
        }
    }
}
