//! Features from attributes, labels or degrees.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::encoding::{TuEdgeEncoding, TuEncoding, columns};
use super::grid::Grid;
use crate::edge_list::{Conflict, EdgeList, check_feature_size};
use crate::error::{GraphError, unfit};
use crate::{Error, Graph, ReadOptions, SparseRows, Table};

/// Keeps one hub from widening every row.
const DEGREE_CAP: usize = 255;

/// The files that describe each node, or each edge.
#[derive(Default)]
pub(crate) struct FeatureGrids {
    pub attributes: Option<Grid<f32>>,
    pub labels: Option<Grid<i64>>,
}

impl FeatureGrids {
    pub fn is_empty(&self) -> bool {
        self.attributes.is_none() && self.labels.is_none()
    }

    /// What is taken off each attribute, as for [`Dataset::origins`](crate::Dataset::origins).
    pub fn centre(&mut self, options: ReadOptions) -> Result<Vec<f64>, Error> {
        self.attributes.as_mut().map_or(Ok(Vec::new()), |grid| grid.centre(options))
    }

    /// `name` is that of the data set. `trained` is the encoding of a model that is to predict, or `None` to train one.
    pub fn add_to_nodes(
        mut self,
        graph: Graph,
        (name, is_collection): (&str, bool),
        (options, trained): (ReadOptions, Option<&TuEncoding>),
        notes: &mut Vec<String>,
    ) -> Result<(Graph, TuEncoding), GraphError> {
        let (nodes, degree) = (0..graph.num_nodes(), |node| graph.edges().neighbors(node as u32).len());
        // The nodes of one graph can be known by their ids instead.
        let takes_degrees = self.is_empty() && (is_collection || options.as_for_early_checkpoint);
        let encoding = trained.cloned().unwrap_or_else(|| TuEncoding {
            attributes: self.num_attributes(),
            node_labels: self.distinct_labels(),
            max_degree: nodes.clone().map(degree).max().filter(|_| takes_degrees).map(|it| it.min(DEGREE_CAP) as u16),
            edges: None,
        });
        let are_plain = encoding.columns() == encoding.attributes && !options.as_for_early_checkpoint;
        if let Some(Grid { values, width, .. }) = self.attributes.take_if(|_| are_plain) {
            return Ok((graph.with_features(Table::dense(values, width)?)?, encoding));
        }
        let first = columns(encoding.attributes, &encoding.node_labels);
        let degree_column = |node| encoding.max_degree.map(|max| (first + degree(node).min(max.into())) as u32);
        let entries = self.encode(nodes, &encoding.node_labels, degree_column, notes);
        if trained.is_none() && encoding.max_degree.is_some() {
            notes.push(format!("{name} has no node labels or attributes, so each node's degree is its feature"));
        }
        Ok((graph.with_features(Table::sparse(entries, encoding.columns())?)?, encoding))
    }

    /// `edges` are those of the `graph`, and `path` is the file to name if their features do not fit. `encoding` is a
    /// trained model's, or else is set.
    pub fn add_to_edges(
        self,
        graph: Graph,
        (edges, path): (&EdgeList, &Path),
        encoding: &mut Option<TuEdgeEncoding>,
        notes: &mut Vec<String>,
    ) -> Result<Graph, Error> {
        check_repeats(edges, &self.attributes)?;
        check_repeats(edges, &self.labels)?;
        let own = || TuEdgeEncoding { attributes: self.num_attributes(), labels: self.distinct_labels() };
        let TuEdgeEncoding { attributes, labels } = encoding.get_or_insert_with(own);
        let rows = Table::sparse(self.encode(0..edges.rows, labels, |_| None, notes), columns(*attributes, labels));
        let rows = rows.map_err(unfit(path))?;
        check_feature_size(graph.num_edges(), &rows, path)?;
        graph.with_edge_features(edges.merge(&rows, |_| false)).map_err(unfit(path))
    }

    fn num_attributes(&self) -> usize {
        self.attributes.as_ref().map_or(0, |grid| grid.width)
    }

    /// The values in each column of labels.
    fn distinct_labels(&self) -> Vec<Vec<i64>> {
        let Some(labels) = &self.labels else { return Vec::new() };
        let distinct = |column| BTreeSet::from_iter(labels.rows().map(|(_, values)| values[column]));
        (0..labels.width).map(|column| Vec::from_iter(distinct(column))).collect()
    }

    /// A row for each of these items: its attributes, a column for each `known` label, and a 1 in its `last` column.
    fn encode(
        &self,
        items: impl Iterator<Item = usize>,
        known: &[Vec<i64>],
        last: impl Fn(usize) -> Option<u32>,
        notes: &mut Vec<String>,
    ) -> SparseRows {
        let known = known.iter().enumerate().flat_map(|(at, values)| values.iter().map(move |value| (at, value)));
        let columns: HashMap<_, _> = known.zip(self.num_attributes() as u32..).collect();
        let (mut entries, mut ones, mut unknown) = (SparseRows::default(), Vec::new(), BTreeSet::new());
        for item in items {
            if let Some(labels) = &self.labels {
                for label in labels.row(item).iter().enumerate() {
                    match columns.get(&label) {
                        Some(&column) => ones.push(column),
                        None => unknown.extend([labels.lines[item]]),
                    }
                }
            }
            ones.extend(last(item));
            let attributes = (0..).zip(self.attributes.iter().flat_map(|grid| grid.row(item)).copied());
            entries
                .push(attributes.filter(|&(_, value)| value != 0.0).chain(ones.drain(..).map(|column| (column, 1.0))));
        }
        let remark = "a label that the model has not seen is ignored";
        notes.extend(self.labels.as_ref().and_then(|labels| labels.file.note_lines(unknown, remark)));
        entries
    }
}

/// A repeated edge counts once, so its features must not differ.
fn check_repeats<T: PartialEq>(edges: &EdgeList, grid: &Option<Grid<T>>) -> Result<(), Error> {
    let Some(grid) = grid.as_ref().filter(|_| edges.repeats.is_none()) else { return Ok(()) };
    let Some(Conflict { edge, first, again }) = edges.conflict(false, |a, b| grid.row(a) != grid.row(b)) else {
        return Ok(());
    };
    let (from, to, line) = (edge.sender + 1, edge.receiver + 1, grid.lines[first]);
    let cause =
        format!("the edge from {from} to {to} is repeated, with different values than on line {line}: keep one");
    Err(grid.file.error(grid.lines[again], cause))
}
