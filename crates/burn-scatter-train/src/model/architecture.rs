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
    /// Principal neighbourhood aggregation: the mean, minimum, maximum and standard deviation of the messages, with
    /// edge features.
    Pna,
}

impl Model {
    /// All models.
    pub const ALL: [Self; 8] =
        [Self::Gcn, Self::Sage, Self::Gat, Self::Gin, Self::Gatv2, Self::Transformer, Self::Gine, Self::Pna];

    /// Whether the model uses edge features. If it does, an edge's weight becomes one more feature.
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
    /// Whether two nodes have an edge. The network's score is one part of the final [score](crate::Link::score).
    ///
    /// **Within one kind of node**, the network gives each node a point `p` and a bias `b`. The score of a pair is
    /// `b + b′ − ‖p − p′‖² / 2`. With directed edges, a node has one point and bias as a source, and another as a
    /// target. Each epoch hides 30% of the training edges, and learns to tell them from the same number of newly drawn
    /// pairs without an edge.
    ///
    /// **Between two kinds of node**, each target has an embedding of its id and its features, and the network computes
    /// a source's embedding from the source's targets. With the default [`Model::Gcn`], each target has a second
    /// embedding for this purpose. A source's embedding is the sum of its targets' second embeddings, divided by √(1 +
    /// degree). Any other model, or more layers, uses residual blocks instead.
    ///
    /// A training step between two kinds takes 256 sources and hides 30% of each one's links. With a softmax loss, it
    /// learns to rank the hidden targets above up to 4,096 other targets. The default width is 64 and the learning rate
    /// 0.01. The L2 penalty on the embeddings is 1e-4.
    ///
    /// If the edges have times, nothing is hidden at random: each link is predicted from the edges that are older.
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
