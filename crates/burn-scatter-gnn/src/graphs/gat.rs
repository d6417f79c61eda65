//! The edges that attention is spread over.

use burn::tensor::Device;
use burn_scatter::{Edges, Result};

use crate::EdgeList;
use crate::arguments::Argument;

/// The edges of a [`GatConv`](crate::GatConv), prepared once for every layer and step. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct GatGraph(Edges);

impl GatGraph {
    /// Lets each node attend to itself too: the given edges without their self-loops, and then one
    /// loop for each node. This reads the edges back from the device.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes, or a size past the device's limits.
    pub fn new(edges: &Edges) -> Result<Self> {
        Argument { operation: "GatGraph::new", name: "edges" }.one_node_set(edges)?;
        Ok(Self(EdgeList::new(edges.clone()).with_self_loops()?.edges().clone()))
    }

    /// Exactly these edges, which may be bipartite. A node that none reaches gets only the bias.
    pub fn as_given(edges: &Edges) -> Self {
        Self(edges.clone())
    }

    /// The edges, in the order of the rows of attention.
    pub fn edges(&self) -> &Edges {
        &self.0
    }

    /// The same graph on another device.
    ///
    /// # Errors
    ///
    /// A size past that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        self.0.to_device(device).map(Self)
    }
}
