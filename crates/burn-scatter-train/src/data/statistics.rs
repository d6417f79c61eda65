//! The rows that the means and scales of features are taken from.

use anyhow::Result;
use burn_scatter_data::{Graph, Labels, Table};

use super::scaling::ColumnScale;
use crate::pairs::{Sides, periods};

/// The edges of the period that trains, and the nodes that they join. Nothing later may change what an example sees.
pub struct Past {
    /// For each set of nodes.
    pub nodes: Vec<Vec<u32>>,
    pub edges: Vec<u32>,
}

impl Past {
    /// `None` if the edges have no times. The graph's kinds are not yet joined.
    pub fn of_pairs(graph: &Graph, labels: &Labels, sides: &Sides) -> Result<Option<Self>> {
        let set = &graph.edge_sets()[0];
        let Some(times) = set.times() else { return Ok(None) };
        let (ends, strata) = ([set.senders(), set.receivers()], labels.strata());
        let is_counted = |edge: usize| {
            sides.is_forward([ends[0][edge], sides.targets.start + ends[1][edge]]) && strata.get(edge) != Some(&None)
        };
        let edges = periods(&times, is_counted)?.train;
        let mut exists: Vec<_> = graph.node_sets().iter().map(|nodes| vec![false; nodes.count()]).collect();
        for (ends, kind) in ends.iter().zip([0, exists.len() - 1]) {
            edges.iter().for_each(|&edge| exists[kind][ends[edge as usize] as usize] = true);
        }
        let nodes = exists.into_iter().map(|exists| (0..).zip(exists).filter(|it| it.1).map(|it| it.0).collect());
        Ok(Some(Self { nodes: nodes.collect(), edges }))
    }
}

/// By these rows, or by all.
pub fn scales(features: &Table, rows: Option<&Vec<u32>>) -> Result<Vec<ColumnScale>> {
    Ok(ColumnScale::of(rows.map(|rows| features.gather(rows)).transpose()?.as_ref().unwrap_or(features)))
}
