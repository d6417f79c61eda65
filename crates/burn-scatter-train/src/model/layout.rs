//! The tables and foreign keys of a database, as a network takes them.

use burn_scatter_data::{EdgeSet, Graph, RowExamples};
use serde::{Deserialize, Serialize};

/// With the [`Architecture`](super::Architecture), it decides the shapes of a relational network's parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub tables: Vec<TableShape>,
    /// One for each of the graph's sets of edges.
    pub relations: Vec<RelationShape>,
    /// The table whose rows are predicted.
    pub target: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableShape {
    pub features: usize,
    pub has_times: bool,
    /// The number of its other columns of dates.
    pub dates: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelationShape {
    pub senders: usize,
    pub receivers: usize,
    /// Whether the senders reference the receivers. Otherwise a receiver has at most one sender.
    pub has_many: bool,
}

impl Layout {
    pub fn new(graph: &Graph, rows: &RowExamples) -> Self {
        let tables = graph.node_sets().iter().enumerate().map(|(at, nodes)| TableShape {
            features: nodes.features().width(),
            has_times: rows.row_times[at].is_some(),
            dates: rows.dates[at].len(),
        });
        let position = |name: &str| {
            graph.node_sets().iter().position(|it| it.name() == name).expect("a graph has the nodes of its edges")
        };
        let relation = |edges: &EdgeSet| {
            let [senders, receivers] = edges.node_sets().map(position);
            RelationShape { senders, receivers, has_many: edges.csr().times.is_some() }
        };
        Self {
            tables: tables.collect(),
            relations: graph.edge_sets().iter().map(relation).collect(),
            target: rows.table,
        }
    }

    /// The tables that are at most so many references away from the target, ascending.
    pub fn within(&self, hops: usize) -> Vec<usize> {
        let mut tables = vec![self.target];
        for _ in 0..hops {
            let reached = self.relations.iter().filter(|it| tables.contains(&it.receivers)).map(|it| it.senders);
            tables.extend(Vec::from_iter(reached));
            tables.sort_unstable();
            tables.dedup();
        }
        tables
    }

    /// The relations into a table, with their positions.
    pub fn reaching(&self, table: usize) -> impl Iterator<Item = (usize, RelationShape)> {
        self.relations.iter().copied().enumerate().filter(move |(_, relation)| relation.receivers == table)
    }
}
