//! What a loader gives.

use std::sync::Arc;

use crate::{Sample, Table};

/// One batch of a plain graph, in main memory.
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct HostBatch {
    /// The positions of its items in the loader's list, by which to look up their labels.
    pub items: Vec<u32>,
    /// For nodes, its seeds are the items. For edges they are the senders of the items and then of the negatives,
    /// and after those the receivers in the same order. Of `n` items, negative `j` belongs to item `j % n`.
    pub sample: Sample,
    /// A row for each node of the sample.
    pub features: Table,
    /// A row for each edge of the sample, if the graph has any.
    pub edge_features: Option<Table>,
}

/// One batch of a graph with any number of sets, in main memory.
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct TypedBatch {
    /// The positions of its items in the loader's list.
    pub items: Vec<u32>,
    /// Its seeds are as in a [`HostBatch`].
    pub sample: Sample,
    /// For each of the graph's sets of nodes, a row for each of those in the sample.
    pub features: Vec<Table>,
    /// The same for each set of edges, if it has features.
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

/// A sample of your own, with the graph's features and no items.
impl From<Sample> for TypedBatch {
    fn from(sample: Sample) -> Self {
        let features: Vec<_> = sample.graph.node_sets().iter().map(|nodes| nodes.features().clone()).collect();
        Self::gather(Vec::new(), sample, &features)
    }
}

/// It panics unless the graph is plain.
impl From<TypedBatch> for HostBatch {
    fn from(TypedBatch { items, sample, mut features, mut edge_features }: TypedBatch) -> Self {
        assert!(features.len() == 1 && edge_features.len() == 1, "HostBatch::from: the graph is not plain");
        Self { items, sample, features: features.remove(0), edge_features: edge_features.remove(0) }
    }
}
