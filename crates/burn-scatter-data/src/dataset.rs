//! The values that readers return.

use crate::error::ensure;
use crate::{Direction, Error, Graph, LabelKind, Labels, Split};

/// One graph or a collection of graphs, with labels and splits. Every graph reader returns one.
///
/// To wrap a graph that you built yourself, call `Dataset::from(graph)`.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// The graph, with node features that are not normalised. It has edge weights if the files give any, and edge
    /// features if they were [requested](ReadOptions::edge_features). For a collection, this is the disjoint union of
    /// all graphs.
    ///
    /// Node features are dense if they come from a matrix of numbers in an `.npz`, OGB or TU file, and sparse
    /// otherwise. Edge features are dense, unless they include categories and have more than 64 columns.
    /// [`Table::to_dense`](crate::Table::to_dense) returns the values in either case.
    ///
    /// The readers remove self-loops, and sort the edges by receiver and then by sender. An edge is repeated only with
    /// [`Repeats::Keep`](crate::Repeats::Keep), which is the default for edges with times or labels.
    ///
    /// The graph is usually plain, with one node set and one edge set. Tables with [two kinds of
    /// node](crate::TableFormat::kinds) give a set of sources, a set of targets, and one edge set from the sources to
    /// the targets. A database gives a node set for each table.
    pub graph: Graph,
    /// In a collection, graph `g` has the nodes `node_offsets[g]..node_offsets[g + 1]`. `None` for a single graph.
    pub node_offsets: Option<Vec<usize>>,
    /// For a database, the examples to predict. `labels` and `splits` then refer to these examples.
    pub rows: Option<RowExamples>,
    /// The label of each node, or of each graph in a collection. With two kinds of node, the sources come before the
    /// targets.
    pub labels: Labels,
    /// The label of each edge, in the order of the edge ids.
    pub edge_labels: Labels,
    /// The splits that the files give, if any. They contain only labelled items.
    pub splits: Vec<Split>,
    /// The offset that was subtracted from each leading feature column, as `[node features, edge features]`.
    ///
    /// An offset is 0 unless a column's values are so large and so close together that `f32` would lose their
    /// differences. CSV tables keep their offsets in their [`TableEncoding`](crate::TableEncoding) instead.
    pub origins: [Vec<f64>; 2],
    /// What was skipped, merged or assumed, as messages to show to the user.
    pub notes: Vec<String>,
}

/// The examples of a [`Database`](crate::Database). An example is a row of one table, predicted as of a given time.
/// Times are in microseconds.
///
/// Each foreign key gives the graph two edge sets. The first leads into the referenced rows, and each of its edges has
/// the time of its sender. The second leads back. It needs no times, because a row is never older than a row that it
/// references.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct RowExamples {
    /// The position of the predicted table among the graph's node sets.
    pub table: usize,
    /// The row of each example.
    pub rows: Vec<u32>,
    /// The time of each example. An example sees the rows that are older than its time. It also sees every row that
    /// those rows or its own row reference.
    pub times: Vec<i64>,
    /// How much later each example's label is than [`Database::until`](crate::Database::until), or 0 if it is not
    /// later. An example with a lag above 0 has the cut-off as its time.
    pub lags: Vec<i64>,
    /// Whether the examples have their own times. If not, every example has the time at which the database ends.
    pub have_times: bool,
    /// Whether the labels are a column of the table, rather than a separate file.
    pub are_cells: bool,
    /// For each table that has times, the time of each row. An unknown time is [`NO_TIME`](Self::NO_TIME).
    pub row_times: Vec<Option<Vec<i64>>>,
    /// Each table's other date columns, if the database's times are dates. They are kept apart from the features
    /// because a date, such as a delivery date, may be later than an example.
    pub dates: Vec<Vec<DateColumn>>,
    /// The time of the latest training example.
    pub last_seen: i64,
}

/// A date column in a database, other than the table's time column.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct DateColumn {
    /// The date in each row, or [`RowExamples::NO_TIME`].
    pub times: Vec<i64>,
    /// The median of the dates that had passed in training.
    pub centre: i64,
    /// Half the interquartile range of those dates, and at least one day.
    pub spread: i64,
}

impl RowExamples {
    /// Stands for an unknown time.
    pub const NO_TIME: i64 = i64::MIN;

    /// Whether a row is old enough for training to see it. Only such rows may decide how columns are read and scaled.
    ///
    /// # Panics
    ///
    /// If the table or the row is out of range.
    pub fn is_seen(&self, table: usize, row: usize) -> bool {
        let time = self.row_times[table].as_ref().map_or(Self::NO_TIME, |times| times[row]);
        time < self.last_seen || (self.are_cells && time == self.last_seen)
    }
}

/// Options that all graph readers share. By default, edges are undirected, and neither labels nor edge features are
/// read.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// Whether the edges in the files are directed.
    pub direction: Direction,
    /// Whether to read the labels as classes or as numbers. `None` reads no labels.
    pub labels: Option<LabelKind>,
    /// For TU and OGB files with several label columns, the column to read, counted from 1. By default, all are read.
    pub label: Option<usize>,
    /// Whether to read edge features, if there are any. For prediction, the trained encoding decides instead.
    pub edge_features: bool,
    /// Whether to infer the [kinds of node](crate::TableFormat::kinds) from the ids, if the format does not state them.
    /// Without this option, there is one kind.
    ///
    /// Sources and targets are two kinds if no id is both a source and a target. If some id is both, they are one kind,
    /// provided that a table of nodes or the column names confirm it. Otherwise reading fails.
    pub infers_kinds: bool,
    /// Whether to order a table's features by column name, so that the order of the file's columns does not matter. By
    /// default, the features are in the file's order.
    pub sorts_columns: bool,
    /// Whether to use [`Repeats::Keep`](crate::Repeats::Keep) for a table that lists an edge twice, or lists its
    /// reverse with other values. [`TableFormat::repeats`](crate::TableFormat::repeats) has priority.
    pub keeps_repeats: bool,
    /// The most memory that reading may use, in bytes. A file that would need more is an error.
    pub memory: Option<u64>,
    /// Gives the numbers that a checkpoint of format 1 or 2 was trained on, which it checks before it resumes.
    #[doc(hidden)]
    pub as_for_early_checkpoint: bool,
}

impl Dataset {
    /// Keeps only the [targets](Labels::targets) in `numbers`, counted from 1. Items that have no label for any of them
    /// are removed from the splits.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] if a number is out of range or repeated.
    pub fn choose_targets(&mut self, numbers: &[usize]) -> Result<(), Error> {
        let all = self.labels.targets();
        let is_fine =
            |(at, number): (usize, &usize)| (1..=all.len()).contains(number) && !numbers[..at].contains(number);
        let unfit = || format!("expected distinct label columns from 1 to {}, but got {numbers:?}", all.len());
        ensure("choosing targets", numbers.iter().enumerate().all(is_fine), unfit)?;
        let chosen = numbers.iter().map(|number| (all[number - 1].0.into(), all[number - 1].1.clone())).collect();
        self.labels = Labels::of_columns(chosen);
        let strata = self.labels.strata();
        let parts = self.splits.iter_mut().flat_map(|split| [&mut split.train, &mut split.validation, &mut split.test]);
        parts.for_each(|part| part.retain(|&item| strata.get(item as usize).is_some_and(Option::is_some)));
        Ok(())
    }

    /// Iterates over the graphs of a collection, each with its nodes numbered from 0. Returns `None` for a single
    /// graph.
    ///
    /// # Panics
    ///
    /// The iterator panics if the fields were edited so that `graph` is not plain, or lacks a node of `node_offsets`.
    pub fn graphs(&self) -> Option<impl ExactSizeIterator<Item = Graph>> {
        Some(self.node_offsets.as_ref()?.array_windows().map(|&[start, end]| {
            let nodes = Vec::from_iter(start as u32..end as u32);
            self.graph.induced(&nodes).unwrap_or_else(|error| panic!("Dataset::graphs: {error}")).graph
        }))
    }
}

/// One graph, with no labels, splits or notes.
impl From<Graph> for Dataset {
    fn from(graph: Graph) -> Self {
        let (labels, edge_labels) = (Labels::None, Labels::None);
        Self {
            graph,
            node_offsets: None,
            rows: None,
            labels,
            edge_labels,
            splits: Vec::new(),
            origins: Default::default(),
            notes: Vec::new(),
        }
    }
}
