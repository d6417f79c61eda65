//! What one step works on.

use anyhow::Context;
use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Result, Segments};
use burn_scatter_gnn::{Features, GraphBatch, OwnedGraph};

use super::Goal;
use crate::model::{Graph, LinkEnds, Model};

/// Some nodes, graphs or pairs of nodes with their labels, on the device.
pub struct Batch {
    pub(crate) features: Features,
    /// One for all layers, or a sampled block for each.
    pub(super) layers: Vec<Graph>,
    pub(super) items: Items,
    pub(super) goal: Option<Goal>,
}

pub(super) enum Items {
    /// The nodes that count.
    Nodes(Segments),
    /// The graph of each node.
    Graphs(Segments),
    Pairs {
        pairs: Edges,
        is_directed: bool,
    },
    /// The senders of some pairs, and then their receivers.
    Ends {
        ends: Segments,
        is_directed: bool,
    },
}

impl Batch {
    pub(super) fn of_graphs<'a>(
        graphs: impl Iterator<Item = &'a OwnedGraph>,
        width: usize,
        model: Model,
        goal: Goal,
        device: &Device,
    ) -> Result<Self> {
        let GraphBatch { features, edges, graphs, edge_features, .. } =
            GraphBatch::from_host(graphs.map(Into::into), width, device)?;
        let layers = vec![Graph::new(model, edges, None, edge_features)?];
        Ok(Self { features: features.into(), layers, items: Items::Graphs(graphs), goal: Some(goal) })
    }

    pub(crate) fn graph(&self, layer: usize) -> &Graph {
        &self.layers[if self.layers.len() == 1 { 0 } else { layer }]
    }

    /// In a batch of graphs, that of each node.
    pub(crate) fn graphs(&self) -> Option<&Segments> {
        if let Items::Graphs(graphs) = &self.items { Some(graphs) } else { None }
    }

    /// From a network's rows to one for each example.
    pub(crate) fn choose(&self, rows: Tensor<2>) -> Result<Tensor<2>> {
        match &self.items {
            Items::Nodes(chosen) => chosen.select(rows, 0),
            Items::Graphs(_) => Ok(rows),
            Items::Pairs { pairs, is_directed } => {
                let LinkEnds { senders, receivers } = LinkEnds::new(rows, *is_directed);
                Ok(two_classes(pairs.edge_dot::<2, 1>(senders, receivers)?.unsqueeze_dim(1)))
            }
            Items::Ends { ends, is_directed } => Ok(two_classes(LinkEnds::logits(ends.select(rows, 0)?, *is_directed))),
        }
    }

    pub(crate) fn loss(&self, outputs: Tensor<2>) -> anyhow::Result<Tensor<1>> {
        Ok(self.goal.as_ref().context("the batch has no labels")?.loss(outputs)?)
    }
}

/// The logits of no edge and of an edge.
pub(super) fn two_classes(logits: Tensor<2>) -> Tensor<2> {
    Tensor::cat(vec![Tensor::zeros(logits.shape(), &logits.device()), logits], 1)
}
