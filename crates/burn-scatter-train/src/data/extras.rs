//! Features that are worked out from a plain graph.

use anyhow::Result;
use burn_scatter_data::{Graph, Table};
use rayon::prelude::*;

/// The columns of `left`, and then those of `right`.
pub fn side_by_side(left: &Table, right: &Table) -> Table {
    let first = left.width() as u32;
    Table::from_fn([left.rows(), left.width() + right.width()], left.as_sparse().is_some(), |row, entries| {
        entries.extend(left.row(row).chain(right.row(row).map(|(column, value)| (first + column, value))));
    })
}

/// A column for each of the first so many nodes, which is 1 for that node alone.
pub fn positions(nodes: usize, known: usize) -> Table {
    Table::from_fn([nodes, known], true, |node, entries| entries.extend((node < known).then_some((node as u32, 1.0))))
}

/// For each node, `ln(1 + count)` of the edges that reach it and of their distinct senders. If the edges are directed, the same
/// follows for those that leave it.
pub fn degrees(graph: &Graph, is_directed: bool) -> Table {
    let reversed = is_directed.then(|| graph.edges().reversed(""));
    let ways: Vec<_> = [graph.edges()].into_iter().chain(&reversed).collect();
    let width = degrees_width(is_directed);
    let mut values = vec![0.0; graph.num_nodes() * width];
    values.par_chunks_mut(width).enumerate().for_each_init(Vec::new, |distinct, (node, row)| {
        for (edges, counts) in ways.iter().zip(row.chunks_mut(2)) {
            let all = edges.neighbors(node as u32);
            all.clone_into(distinct);
            distinct.sort_unstable();
            distinct.dedup();
            counts.copy_from_slice(&[all.len(), distinct.len()].map(|count| (count as f32).ln_1p()));
        }
    });
    Table::dense(values, width).expect("each node has a whole row")
}

pub fn degrees_width(is_directed: bool) -> usize {
    if is_directed { 4 } else { 2 }
}

/// The weights become the last of the edges' features.
pub fn weights_as_feature(graph: Graph) -> Result<Graph> {
    let edges = &graph.edge_sets()[0];
    let Some(weights) = edges.weights() else { return Ok(graph) };
    let weights = Table::dense(weights, 1)?;
    let features = edges.features().map(|features| side_by_side(features, &weights)).unwrap_or(weights);
    Ok(Graph::from_sets(graph.node_sets().to_vec(), vec![edges.clone().without_weights().with_features(features)?])?)
}

/// The reverses follow the edges. If they are to be `marked`, they have feature columns of their own, and a last one that is 1.
pub fn with_reverses(graph: Graph, marked: bool) -> Result<Graph> {
    let (edges, count) = (graph.edges(), graph.num_edges());
    let (from, to) = (edges.senders(), edges.receivers());
    let both = Graph::new([&from[..], &to].concat(), &[to, from].concat(), graph.num_nodes())?;
    let mut both = both.with_features(graph.features().clone())?;
    if let Some(weights) = edges.weights() {
        both = both.with_weights(weights.repeat(2))?;
    }
    if !marked {
        return Ok(both);
    }
    let (features, width) = (edges.features(), edges.features().map_or(0, |features| features.width()));
    let is_sparse = features.is_some_and(|features| features.as_sparse().is_some());
    let rows = Table::from_fn([2 * count, 2 * width + 1], is_sparse, |edge, entries| {
        let first = (edge / count * width) as u32;
        let own = features.iter().flat_map(|features| features.row(edge % count));
        entries.extend(own.map(|(column, value)| (first + column, value)));
        entries.extend((edge >= count).then_some((2 * width as u32, 1.0)));
    });
    Ok(both.with_edge_features(rows)?)
}
