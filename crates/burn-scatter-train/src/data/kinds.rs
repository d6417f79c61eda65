//! Two kinds of node as one set, which every layer takes.

use anyhow::Result;
use burn_scatter_data::{Graph, Labels, SparseRows, Table};

/// One set of nodes: the sources, and then the targets. Each kind keeps columns of its own, so the table of embeddings maps
/// each in its own way. With `both_ways`, the reverses follow the edges.
pub fn joined(graph: Graph, both_ways: bool) -> Result<Graph> {
    let [sources, targets] = graph.node_sets() else { return Ok(graph) };
    let (mut entries, mut width) = (SparseRows::default(), 0);
    for features in [sources.features(), targets.features()] {
        for row in 0..features.rows() {
            entries.push(features.row(row).map(|(column, value)| (width as u32 + column, value)));
        }
        width += features.width();
    }
    let (edges, ways) = (&graph.edge_sets()[0], if both_ways { 2 } else { 1 });
    let (from, to) =
        (edges.senders(), Vec::from_iter(edges.receivers().into_iter().map(|node| sources.count() as u32 + node)));
    let [senders, receivers] = [[&from[..], &to], [&to, &from]].map(|lists| lists[..ways].concat());
    let mut joined =
        Graph::new(senders, &receivers, graph.num_nodes())?.with_features(Table::sparse(entries, width)?)?;
    if let Some(weights) = edges.weights() {
        joined = joined.with_weights(weights.repeat(ways))?;
    }
    if let Some(rows) = edges.features() {
        joined = joined.with_edge_features(rows.gather(&Vec::from_iter(0..rows.rows() as u32).repeat(ways))?)?;
    }
    Ok(edges.times().into_iter().try_fold(joined, |joined, times| joined.with_times(&times.repeat(ways)))?)
}

/// The labels of the edges of a joined graph that has so many. A reverse has none.
pub fn joined_labels(labels: &Labels, edges: usize) -> Labels {
    labels.select((0..edges).map(Some))
}
