//! Node features from attributes, labels or degrees.

use serde::{Deserialize, Serialize};

use super::files::{Files, GRAPH_INDICATOR, NODE_ATTRIBUTES, NODE_LABELS};
use super::table::{Source, Table};
use crate::sparse::Entry;
use crate::{Error, SparseMatrix};

const SOURCE: Source = Source { attributes: NODE_ATTRIBUTES, labels: NODE_LABELS, list: (GRAPH_INDICATOR, "nodes") };

/// Keeps one hub from widening every row.
const DEGREE_CAP: u16 = 255;

/// What the feature columns of a [`TuDataset`](crate::TuDataset), or of an OGB folder, stand for, in the order of the fields.
///
/// Later versions will read what this one serialises.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuEncoding {
    /// The number of node attributes, which are taken as they are.
    pub attributes: usize,
    /// For each column of node labels (usually one), the values that get a one-hot column.
    pub node_labels: Vec<Vec<i64>>,
    /// For a set with neither attributes nor labels: one-hot columns for 0 to this many incoming
    /// edges. The last also stands for any more.
    pub max_degree: Option<u16>,
    /// The same for the edge features, if they were read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges: Option<TuEdgeEncoding>,
}

/// What the columns of a [`TuDataset`](crate::TuDataset)'s edge features stand for, in the order of the fields.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuEdgeEncoding {
    /// The number of edge attributes, which are taken as they are.
    pub attributes: usize,
    /// For each column of edge labels, the values that get a one-hot column.
    pub labels: Vec<Vec<i64>>,
}

impl TuEncoding {
    /// The number of feature columns.
    pub fn columns(&self) -> usize {
        let labels: usize = self.node_labels.iter().map(Vec::len).sum();
        self.attributes.saturating_add(labels + self.max_degree.map_or(0, |degree| usize::from(degree) + 1))
    }
}

/// `trained` is the encoding of a model that is to predict, or `None` to train one.
pub(super) fn read(
    files: &Files,
    nodes: usize,
    receivers: &[u32],
    trained: Option<&TuEncoding>,
    notes: &mut Vec<String>,
) -> Result<(TuEncoding, SparseMatrix), Error> {
    let table = SOURCE.read(files, nodes, trained.map(|it| [it.attributes, it.node_labels.len()]), notes)?;
    Ok(encode(&table, &files.name, nodes, receivers, trained, notes))
}

/// `name` is that of the data set.
pub(crate) fn encode(
    table: &Table,
    name: &str,
    nodes: usize,
    receivers: &[u32],
    trained: Option<&TuEncoding>,
    notes: &mut Vec<String>,
) -> (TuEncoding, SparseMatrix) {
    let mut degrees = vec![0_u16; nodes];
    for &receiver in receivers {
        degrees[receiver as usize] = degrees[receiver as usize].saturating_add(1);
    }
    let encoding = trained.cloned().unwrap_or_else(|| TuEncoding {
        attributes: table.num_attributes(),
        node_labels: table.distinct_labels(),
        max_degree: degrees.iter().max().filter(|_| table.is_empty()).map(|&max| max.min(DEGREE_CAP)),
        edges: None,
    });

    let mut entries = table.encode(0..nodes, &encoding.node_labels, notes);
    if let Some(max) = encoding.max_degree {
        let column_of = |degree: u16| (encoding.columns() - 1 - usize::from(max.saturating_sub(degree))) as u32;
        entries.extend((0..).zip(degrees).map(|(row, degree)| Entry { row, column: column_of(degree), value: 1.0 }));
        if trained.is_none() {
            notes.push(format!("{name} has no node labels or attributes, so each node's degree is its feature"));
        }
    }
    let features = SparseMatrix::from_entries(nodes, encoding.columns(), entries);
    (encoding, features)
}
