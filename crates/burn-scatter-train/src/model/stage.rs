//! The parts of a network, and what they work on.

use std::sync::Arc;

use anyhow::{Context, Result};
use burn::tensor::{Device, Tensor};
use burn_scatter::Segments;
use burn_scatter_gnn::{DeviceGraph, EdgeList, Features, Graph, Table};
use burn_scatter_sample::Sampler;

/// A part of a network, whose output is the next one's input.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Input,
    /// In a network of nodes, only these look at edges.
    Layer(usize),
    Head,
    Output,
}

impl Stage {
    /// What this stage sees around a node in prediction: all neighbours, or the `recent` ones.
    pub fn sampler(self, graph: Arc<Graph>, recent: Option<&[usize]>) -> Result<Sampler> {
        Ok(match (self, recent) {
            // The last layer has the seeds' fan-out, which is the first.
            (Self::Layer(at), Some(fanouts)) => {
                Sampler::new(graph, &[fanouts[fanouts.len() - 1 - at]]).most_recent()?
            }
            (Self::Layer(_), None) => Sampler::new(graph, &[Sampler::ALL]),
            _ => Sampler::new(graph, &[]),
        })
    }
}

/// A graph or a sample of one, on the device.
#[derive(Clone)]
pub struct Input {
    pub features: Features,
    /// One list for all layers, or a sampled block for each.
    pub edges: Vec<EdgeList>,
    /// In a batch of graphs, that of each node.
    pub graphs: Option<Segments>,
    /// The edges' features if those are sparse, which a list cannot carry. A block has the first rows.
    pub sparse_edges: Option<Features>,
    /// For each output, the training labels around its node. They pass along no edge, or a node would get its own back.
    pub votes: Option<Tensor<2>>,
    /// For a database, in place of the features and the edges.
    pub tables: Option<Arc<SampledTables>>,
}

/// A sample of a database, on the device. The first three have an entry for each table.
pub struct SampledTables {
    pub features: Vec<Features>,
    pub ages: Vec<Tensor<2>>,
    /// Of the first layer's receivers, in each relation into their table.
    pub degrees: Vec<Tensor<2>>,
    /// For each layer, those of each relation.
    pub edges: Vec<Vec<EdgeList>>,
    /// For each layer, how many rows of each table it gives.
    pub receivers: Vec<Vec<usize>>,
    /// Its `select` gives each example its row.
    pub seeds: Segments,
}

impl Input {
    pub fn new(features: Features, edges: Vec<EdgeList>) -> Self {
        Self { features, edges, graphs: None, sparse_edges: None, votes: None, tables: None }
    }

    pub fn of_graph(graph: Graph, device: &Device) -> Result<Self> {
        let sparse = graph.edges().features().filter(|rows| rows.as_sparse().is_some());
        let sparse_edges = sparse.map(|rows| Features::from_table(Table::clone(rows), device)).transpose()?;
        let graph =
            DeviceGraph::new(if sparse_edges.is_some() { graph.without_edge_features() } else { graph }, device)?;
        Ok(Self { sparse_edges, ..Self::new(graph.features(), vec![graph.edges().clone()]) })
    }

    pub(super) fn edges(&self, layer: usize) -> &EdgeList {
        &self.edges[if self.edges.len() == 1 { 0 } else { layer }]
    }

    pub(super) fn graphs(&self) -> Result<&Segments> {
        self.graphs.as_ref().context("a model of graphs was given one graph")
    }
}
