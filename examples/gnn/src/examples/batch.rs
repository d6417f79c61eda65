//! What one step works on.

use burn::tensor::Tensor;
use burn_scatter::{Edges, Result, Segments};
use burn_scatter_gnn::Features;

use super::Goal;
use crate::model::{Graph, LinkEnds};

/// Some nodes, graphs or pairs of nodes with their labels, on the device.
pub struct Batch {
    pub(crate) features: Features,
    pub(crate) graph: Graph,
    pub(super) items: Items,
    pub(crate) goal: Goal,
}

pub(super) enum Items {
    /// The nodes that count, in a graph that is whole.
    Nodes(Segments),
    /// The graph of each node.
    Graphs(Segments),
    Pairs {
        pairs: Edges,
        is_directed: bool,
    },
}

impl Batch {
    /// In a batch of graphs, that of each node.
    pub(crate) fn graphs(&self) -> Option<&Segments> {
        if let Items::Graphs(graphs) = &self.items { Some(graphs) } else { None }
    }

    /// From a network's rows to one for each example. A pair gets the logits of no edge and of an edge.
    pub(crate) fn choose(&self, rows: Tensor<2>) -> Result<Tensor<2>> {
        match &self.items {
            Items::Nodes(chosen) => chosen.select(rows, 0),
            Items::Graphs(_) => Ok(rows),
            Items::Pairs { pairs, is_directed } => {
                let LinkEnds { senders, receivers } = LinkEnds::new(rows, *is_directed);
                let logits = pairs.edge_dot::<2, 1>(senders, receivers)?.unsqueeze_dim(1);
                Ok(Tensor::cat(vec![Tensor::zeros(logits.shape(), &logits.device()), logits], 1))
            }
        }
    }
}
