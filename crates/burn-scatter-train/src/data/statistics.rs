//! The rows that the fills and scales of features are taken from.

use anyhow::Result;
use burn_scatter_data::{Dataset, Split, Table};

use super::scaling::{Column, ColumnScale};
use crate::pairs::{Sides, at_most, held_out_edges};

/// So many values of a dense table fix its scales, in at least so many rows.
const SAMPLED_VALUES: usize = 1 << 24;
const LEAST_ROWS: usize = 2000;

/// What training may see. Nothing that is held out may change a scale.
#[derive(Default)]
pub struct Seen {
    /// For each set of nodes. Without a list, all count.
    pub nodes: [Option<Vec<u32>>; 2],
    /// Where a column does not vary among those, it is judged by these, which include the nodes without a label.
    others: Option<Vec<u32>>,
    pub edges: Option<Vec<u32>>,
}

impl Seen {
    /// The edges that train. With times, only the nodes that those join exist. The graph's kinds are not yet joined.
    pub fn of_pairs(set: &Dataset, sides: &Sides, seed: u64) -> Result<Self> {
        let (graph, edges) = (&set.graph, &set.graph.edge_sets()[0]);
        let times = edges.times();
        if times.is_none() && edges.features().is_none() && edges.csr().weights.is_none() {
            return Ok(Self::default());
        }
        let (mut ends, strata) = ([edges.senders(), edges.receivers()], set.edge_labels.strata());
        ends[1].iter_mut().for_each(|node| *node += sides.targets.start);
        let is_counted =
            |edge: usize| sides.is_forward([ends[0][edge], ends[1][edge]]) && strata.get(edge) != Some(&None);
        let train = held_out_edges(&ends, times.as_deref(), is_counted, seed)?.train;
        if times.is_none() {
            return Ok(Self { edges: Some(train), ..Self::default() });
        }
        let mut exists = vec![false; graph.num_nodes()];
        ends.iter().for_each(|ends| train.iter().for_each(|&edge| exists[ends[edge as usize] as usize] = true));
        let nodes = Vec::from_iter((0..exists.len() as u32).filter(|&node| exists[node as usize]));
        Ok(Self { nodes: by_kind(&nodes, sides), others: None, edges: Some(train) })
    }

    /// The nodes that train, or all that is in the graphs that do. Of two kinds, that without labels counts whole.
    pub fn of_labelled(set: &Dataset, sides: &Sides, split: &Split) -> Self {
        let Some(offsets) = &set.node_offsets else {
            let mut is_held_out = vec![false; set.graph.num_nodes()];
            split.validation.iter().chain(&split.test).for_each(|&node| is_held_out[node as usize] = true);
            let others = (0..is_held_out.len() as u32).filter(|&node| !is_held_out[node as usize]);
            let others = (!sides.has_two_kinds()).then(|| others.collect());
            return Self { nodes: by_kind(&split.train, sides), others, edges: None };
        };
        let nodes =
            split.train.iter().flat_map(|&graph| offsets[graph as usize] as u32..offsets[graph as usize + 1] as u32);
        let csr = set.graph.edges().csr();
        let edges = nodes.clone().flat_map(|node| csr.edges_into(node)).map(|at| csr.id(at as u32)).collect();
        Self { nodes: [Some(nodes.collect()), None], others: None, edges: Some(edges) }
    }

    pub fn node_scales(&self, features: &Table, kind: usize, is_robust: bool) -> Vec<ColumnScale> {
        let mut all = columns(features, self.nodes[kind].as_deref(), is_robust);
        if self.others.is_some() && all.iter().any(Column::is_constant) {
            let others = all.iter_mut().zip(columns(features, self.others.as_deref(), is_robust));
            others.filter(|(own, _)| own.is_constant()).for_each(|(own, other)| *own = other);
        }
        ColumnScale::of(&all, is_robust)
    }

    pub fn edge_scales(&self, features: &Table, is_robust: bool) -> Vec<ColumnScale> {
        ColumnScale::of(&columns(features, self.edges.as_deref(), is_robust), is_robust)
    }

    /// The median of the weights above 0.
    pub fn weight_unit(&self, mut weights: Vec<f32>) -> Option<f32> {
        if let Some(edges) = &self.edges {
            weights = edges.iter().map(|&edge| weights[edge as usize]).collect();
        }
        weights.retain(|&weight| weight > 0.0);
        let middle = weights.len().checked_sub(1)? / 2;
        Some(*weights.select_nth_unstable_by(middle, f32::total_cmp).1)
    }
}

/// Nodes of the joined graph, numbered within each kind that has any.
fn by_kind(nodes: &[u32], sides: &Sides) -> [Option<Vec<u32>>; 2] {
    [&sides.sources, &sides.targets].map(|kind| {
        let own: Vec<_> = nodes.iter().filter(|node| kind.contains(node)).map(|node| node - kind.start).collect();
        (!own.is_empty()).then_some(own)
    })
}

/// In these rows, or in all. A large dense table may be sampled.
fn columns(features: &Table, rows: Option<&[u32]>, may_sample: bool) -> Vec<Column> {
    let mut rows = rows.map_or_else(|| (0..features.rows() as u32).collect(), <[_]>::to_vec);
    let most = (SAMPLED_VALUES / features.width().max(1)).max(LEAST_ROWS);
    if may_sample && features.as_sparse().is_none() && rows.len() > most {
        rows = at_most(most, &rows, 0);
    }
    Column::all(features, rows.into_iter().map(|row| row as usize))
}
