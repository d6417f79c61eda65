//! The parts of a network, and what they work on.

use anyhow::{Context, Result};
use burn_scatter::Segments;
use burn_scatter_gnn::{EdgeList, Features};

/// A part of a network, whose output is the next one's input.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Input,
    /// In a network of nodes, only these look at edges.
    Layer(usize),
    Head,
    Output,
}

/// A graph or a sample of one, on the device.
#[derive(Clone)]
pub struct Input {
    pub features: Features,
    /// One list for all layers, or a sampled block for each.
    pub edges: Vec<EdgeList>,
    /// In a batch of graphs, that of each node.
    pub graphs: Option<Segments>,
}

impl Input {
    pub(super) fn edges(&self, layer: usize) -> &EdgeList {
        &self.edges[if self.edges.len() == 1 { 0 } else { layer }]
    }

    pub(super) fn graphs(&self) -> Result<&Segments> {
        self.graphs.as_ref().context("a model of graphs was given one graph")
    }
}
