//! What one step works on.

use anyhow::{Context, Result};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::{Edges, Segments};
use burn_scatter_gnn::{Graph, GraphBatch};

use super::targets::Goal;
use crate::model::{Input, LinkEnds, Network};

/// Some nodes, graphs or pairs of nodes with their labels, on the device.
pub struct Batch {
    pub(crate) input: Input,
    pub(super) items: Items,
    pub(super) goal: Option<Goal>,
}

pub enum Items {
    /// The nodes that count.
    Nodes(Segments),
    Graphs,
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
        graphs: impl Iterator<Item = &'a Graph>,
        goal: Option<Goal>,
        device: &Device,
    ) -> Result<Self> {
        let batch = GraphBatch::from_host(graphs, device)?;
        let input =
            Input { edges: vec![batch.edge_list()], features: batch.features.into(), graphs: Some(batch.graphs) };
        Ok(Self { input, items: Items::Graphs, goal })
    }

    /// A row for each example: logits, or a standardised number.
    pub(crate) fn outputs(&self, network: &Network, dropout: f64) -> Result<Tensor<2>> {
        let rows = network.rows(&self.input, dropout, false)?.outputs;
        Ok(match &self.items {
            Items::Nodes(chosen) => chosen.select(rows, 0)?,
            Items::Graphs => rows,
            Items::Pairs { pairs, is_directed } => two_classes(LinkEnds::new(rows, *is_directed).along(pairs)?),
            Items::Ends { ends, is_directed } => two_classes(LinkEnds::logits(ends.select(rows, 0)?, *is_directed)),
        })
    }

    pub(crate) fn loss(&self, network: &Network, dropout: f64) -> Result<Tensor<1>> {
        Ok(self.goal.as_ref().context("the batch has no labels")?.loss(self.outputs(network, dropout)?)?)
    }
}

/// The logits of no edge and of an edge.
pub fn two_classes(logits: Tensor<2>) -> Tensor<2> {
    Tensor::cat(vec![Tensor::zeros(logits.shape(), &logits.device()), logits], 1)
}

pub fn matrix(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), device)
}
