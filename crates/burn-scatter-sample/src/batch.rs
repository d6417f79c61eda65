//! What a loader gives.

use std::sync::Arc;

use crate::{Sample, Table};

/// One batch of a plain graph (one node set and one edge set), in main memory.
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct HostBatch {
    /// The positions of the batch's items in the loader's list. Use them to look up labels.
    pub items: Vec<u32>,
    /// The sampled nodes and edges. In a batch of nodes, the seeds are the items.
    ///
    /// In a batch of edges, the seeds are in this order: the items' senders, the negatives' senders, the items'
    /// receivers, the negatives' receivers. With `n` items, negative `j` belongs to item `j % n`.
    pub sample: Sample,
    /// The features, with a row for each node of the sample.
    pub features: Table,
    /// The edge features, if the graph has any, with a row for each edge of the sample.
    pub edge_features: Option<Table>,
}

/// One batch of a graph with any number of node sets and edge sets, in main memory.
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct TypedBatch {
    /// The positions of the batch's items in the loader's list.
    pub items: Vec<u32>,
    /// The sampled nodes and edges. The seeds are ordered as in [`HostBatch::sample`].
    pub sample: Sample,
    /// The features of the sampled nodes, with one table for each node set of the graph.
    pub features: Vec<Table>,
    /// The features of the sampled edges, with one entry for each edge set. It is `None` for a set without features.
    pub edge_features: Vec<Option<Table>>,
}

impl TypedBatch {
    /// `features` has a table for each set of nodes.
    pub(crate) fn gather(items: Vec<u32>, sample: Sample, features: &[Arc<Table>]) -> Self {
        let gather = |table: &Table, rows: &[u32]| table.gather_into(rows, |len| burn_scatter_cpu::zeros(0.0, len));
        let features =
            features.iter().zip(&sample.nodes).map(|(table, reached)| gather(table, &reached.nodes)).collect();
        let sets = sample.graph.edge_sets().iter().zip(&sample.edges);
        let edge_features = sets.map(|(set, drawn)| set.features().map(|table| gather(table, &drawn.ids))).collect();
        Self { items, sample, features, edge_features }
    }
}

/// Makes a batch from a sample that you drew yourself. The features come from the graph, and `items` is empty.
impl From<Sample> for TypedBatch {
    fn from(sample: Sample) -> Self {
        let features: Vec<_> = sample.graph.node_sets().iter().map(|nodes| nodes.features().clone()).collect();
        Self::gather(Vec::new(), sample, &features)
    }
}

/// Panics unless the graph has exactly one node set and one edge set.
impl From<TypedBatch> for HostBatch {
    fn from(TypedBatch { items, sample, mut features, mut edge_features }: TypedBatch) -> Self {
        assert!(
            features.len() == 1 && edge_features.len() == 1,
            "HostBatch::from: expected a graph with one node set and one edge set"
        );
        Self { items, sample, features: features.remove(0), edge_features: edge_features.remove(0) }
    }
}
