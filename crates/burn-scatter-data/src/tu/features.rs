//! Node features from attributes, labels or degrees.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::files::{Files, GRAPH_INDICATOR, Grid, NODE_ATTRIBUTES, NODE_LABELS, Number};
use crate::sparse::Entry;
use crate::{Error, SparseMatrix};

/// Keeps one hub from widening every row.
const DEGREE_CAP: u16 = 255;

/// What the feature columns of a [`TuDataset`](crate::TuDataset) stand for, in the order of the fields.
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
    let attributes = read_per_node::<f32>(files, NODE_ATTRIBUTES, nodes, trained.map(|it| it.attributes), notes)?;
    let labels = read_per_node::<i64>(files, NODE_LABELS, nodes, trained.map(|it| it.node_labels.len()), notes)?;
    let mut degrees = vec![0_u16; nodes];
    for &receiver in receivers {
        degrees[receiver as usize] = degrees[receiver as usize].saturating_add(1);
    }
    let encoding = trained.cloned().unwrap_or_else(|| TuEncoding {
        attributes: attributes.as_ref().map_or(0, |grid| grid.width),
        node_labels: labels.as_ref().map_or_else(Vec::new, distinct_per_column),
        max_degree: degrees
            .iter()
            .max()
            .filter(|_| attributes.is_none() && labels.is_none())
            .map(|&max| max.min(DEGREE_CAP)),
    });

    let mut entries = Vec::new();
    for (row, (_, values)) in (0..).zip(attributes.iter().flat_map(Grid::rows)) {
        let cells = (0..).zip(values).map(|(column, &value)| Entry { row, column, value });
        entries.extend(cells.filter(|entry| entry.value != 0.0));
    }
    if let Some(labels) = &labels {
        let unknown = encode_labels(labels, &encoding, &mut entries);
        notes.extend(labels.file.note_lines(&unknown, "a label that the model has not seen sets no feature"));
    }
    if let Some(max) = encoding.max_degree {
        let column_of = |degree: u16| (encoding.columns() - 1 - usize::from(max.saturating_sub(degree))) as u32;
        entries.extend((0..).zip(degrees).map(|(row, degree)| Entry { row, column: column_of(degree), value: 1.0 }));
        if trained.is_none() {
            notes
                .push(format!("{} has no node labels or attributes, so each node's degree is its feature", files.name));
        }
    }
    let features = SparseMatrix::from_entries(nodes, encoding.columns(), entries);
    Ok((encoding, features))
}

/// The file, if it is there and of use. `trained_width` is the number of columns that a model needs.
fn read_per_node<T: Number>(
    files: &Files,
    suffix: &str,
    nodes: usize,
    trained_width: Option<usize>,
    notes: &mut Vec<String>,
) -> Result<Option<Grid<T>>, Error> {
    if !trained_width.map_or_else(|| files.has(suffix), |width| width > 0) {
        notes.extend(files.note_unused(suffix));
        return Ok(None);
    }
    files.require(suffix, "the model")?;
    let grid = files.read(suffix, trained_width)?;
    if grid.lines.len() != nodes {
        let indicator = files.file_name(GRAPH_INDICATOR);
        return Err(grid.file.invalid(format!("it has {} nodes, but {indicator} has {nodes}", grid.lines.len())));
    }
    Ok(Some(grid))
}

fn distinct_per_column(labels: &Grid<i64>) -> Vec<Vec<i64>> {
    let distinct = |column| BTreeSet::from_iter(labels.rows().map(|(_, values)| values[column]));
    (0..labels.width).map(|column| Vec::from_iter(distinct(column))).collect()
}

/// Returns the lines with a label that has no column.
fn encode_labels(labels: &Grid<i64>, encoding: &TuEncoding, entries: &mut Vec<Entry>) -> Vec<usize> {
    let known =
        encoding.node_labels.iter().enumerate().flat_map(|(at, values)| values.iter().map(move |value| (at, value)));
    let columns: HashMap<_, _> = known.zip(encoding.attributes as u32..).collect();
    let mut unknown = Vec::new();
    for (row, (line, values)) in (0..).zip(labels.rows()) {
        for label in values.iter().enumerate() {
            match columns.get(&label) {
                Some(&column) => entries.push(Entry { row, column, value: 1.0 }),
                None => unknown.push(line),
            }
        }
    }
    unknown.dedup();
    unknown
}
