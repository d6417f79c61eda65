//! The edges that attention is spread over.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Result};

use super::blocks::{BlockForm, Sibling};
use super::loops::{Given, Loops};
use crate::arguments::Argument;

/// The edges of a [`GatConv`](crate::GatConv) or a [`Gatv2Conv`](crate::Gatv2Conv), prepared once for every layer and
/// step. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct GatGraph {
    edges: Edges,
    /// The way from the given edges, if loops were added.
    loops: Option<Arc<Loops>>,
}

impl GatGraph {
    /// Adds self-loops, so that each node also attends to itself. The result has the given edges without their
    /// self-loops, followed by one loop for each node. As in PyTorch Geometric, a loop's edge features are the mean
    /// over the node's other incoming edges.
    ///
    /// On a GPU it reads nothing back, unless the edges come from a neighbour search. The first use with edge features
    /// reads the edges back once.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes, or a size that exceeds the device's limits.
    pub fn new(edges: &Edges) -> Result<Self> {
        Argument { operation: "GatGraph::new", name: "edges" }.one_node_set(edges)?;
        Ok(Self { edges: edges.with_self_loops()?, loops: Some(Loops::new(Given::Whole(edges.clone()))) })
    }

    /// Uses the edges without adding self-loops. They may be bipartite. A node without incoming edges gets only the
    /// bias as its output.
    pub fn as_given(edges: &Edges) -> Self {
        Self { edges: edges.clone(), loops: None }
    }

    /// The edges, in the order of the rows of attention.
    pub fn edges(&self) -> &Edges {
        &self.edges
    }

    /// The same graph on another device.
    ///
    /// # Errors
    ///
    /// A size that exceeds that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let loops = self.loops.as_ref().map(|loops| loops.to_device(device)).transpose()?;
        Ok(Self { edges: self.edges.to_device(device)?, loops })
    }

    pub(crate) fn of_block(block: &Sibling) -> Result<Self> {
        let (edges, _) = block.on_device(BlockForm::Looped)?;
        Ok(Self { edges, loops: Some(Loops::new(Given::Block(block.host().clone()))) })
    }

    pub(crate) fn given_len(&self) -> usize {
        self.loops.as_ref().map_or(self.edges.len(), |loops| loops.given_len())
    }

    /// From a row for each given edge to one for each of these.
    pub(crate) fn edge_rows(&self, rows: Tensor<2>) -> Result<Tensor<2>> {
        self.loops.iter().try_fold(rows, |rows, loops| loops.features(rows))
    }

    /// The same for a mask.
    pub(crate) fn mask(&self, mask: Option<Tensor<1>>) -> Result<Option<Tensor<1>>> {
        mask.map(|mask| self.loops.iter().try_fold(mask, |mask, loops| loops.mask(mask))).transpose()
    }
}
