//! The edges that attention is spread over.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::with_self_loops;
use burn_scatter::{Edges, Reduce, Result};

use super::edits::{Edit, read_one_node_set};

const OPERATION: &str = "GatGraph::new";

/// The edges of a [`GatConv`](crate::GatConv) or a [`Gatv2Conv`](crate::Gatv2Conv), prepared once for every layer and
/// step. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct GatGraph {
    edges: Edges,
    /// What they were made from, if they have loops added.
    given: Option<Edges>,
    /// From the given edges to those whose features they count in. It is made on first use.
    origin: Arc<OnceLock<Result<Edges>>>,
}

impl GatGraph {
    /// Lets each node attend to itself too: the given edges without their self-loops, and then one
    /// loop for each node. As in PyTorch Geometric, a loop's features are the mean of those of the other edges that
    /// reach its node.
    ///
    /// On a GPU it reads nothing back, unless the edges come from a neighbour search. Edge features read them once.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes, or a size past the device's limits.
    pub fn new(edges: &Edges) -> Result<Self> {
        let looped = match with_self_loops(OPERATION, edges)? {
            Some(looped) => looped,
            None => Edit::with_self_loops(&read_one_node_set(OPERATION, edges)?, edges.senders().num_slots())
                .edges(edges)?,
        };
        Ok(Self { given: Some(edges.clone()), ..Self::as_given(&looped) })
    }

    /// Exactly these edges, which may be bipartite. A node that none reaches gets only the bias.
    pub fn as_given(edges: &Edges) -> Self {
        Self { edges: edges.clone(), given: None, origin: Arc::default() }
    }

    /// The edges, in the order of the rows of attention.
    pub fn edges(&self) -> &Edges {
        &self.edges
    }

    /// The same graph on another device.
    ///
    /// # Errors
    ///
    /// A size past that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let given = self.given.as_ref().map(|given| given.to_device(device)).transpose()?;
        Ok(Self { given, ..Self::as_given(&self.edges.to_device(device)?) })
    }

    pub(crate) fn given_len(&self) -> usize {
        self.given.as_ref().unwrap_or(&self.edges).len()
    }

    /// From a row for each given edge to one for each of these.
    pub(crate) fn edge_rows(&self, rows: Tensor<2>) -> Result<Tensor<2>> {
        let Some(given) = &self.given else { return Ok(rows) };
        let origin = self.origin.get_or_init(|| {
            let mut edit = Edit::without_self_loops(&read_one_node_set(OPERATION, given)?);
            let to_loop =
                |(&[old, _], &[_, receiver]): (&[i32; 2], &[i32; 2])| [old, edit.pairs.len() as i32 + receiver];
            let to_loops: Vec<_> = edit.links.iter().zip(&edit.pairs).map(to_loop).collect();
            edit.links.extend(to_loops);
            edit.pairs.extend((0..given.senders().num_slots() as i32).map(|node| [node, node]));
            edit.origin(given)
        });
        origin.clone()?.propagate(rows, Reduce::Mean)
    }
}
