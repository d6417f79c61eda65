//! The values that readers return.

use crate::error::ensure;
use crate::{Direction, Error, Graph, LabelKind, Labels, Split};

/// One graph, or a collection of graphs, for any task.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// A plain graph with the nodes' features, which are not normalised. It has the edges' weights if the files give
    /// any, and their features, if those were asked for. A collection's graphs lie side by side in it.
    ///
    /// The readers leave out self-loops, and sort the edges by receiver and then by sender. Only
    /// [`Repeats::Keep`](crate::Repeats::Keep) repeats an edge, and it is the default for edges with times or labels.
    ///
    /// Tables of [two kinds](crate::TableFormat::kinds) give a set of sources, a set of targets, and one set of edges from the
    /// first to the second.
    pub graph: Graph,
    /// In a collection, where each graph's nodes start and the last one's end, `[graphs + 1]`.
    pub node_offsets: Option<Vec<usize>>,
    /// In a database, the examples. The labels and the splits are then theirs.
    pub rows: Option<RowExamples>,
    /// Of each node, or in a collection of each graph. With two kinds, the sources come before the targets.
    pub labels: Labels,
    /// Of each edge, by its id.
    pub edge_labels: Labels,
    /// The splits that the files give. They hold nothing that is unlabelled.
    pub splits: Vec<Split>,
    /// What was taken off each of the first features of the nodes, and of the edges, so that `f32` keeps their differences. It is
    /// 0 unless the numbers are very large beside their spread. Tables keep theirs in their encoding.
    pub origins: [Vec<f64>; 2],
    /// What was skipped, merged or assumed, as messages to show to the user.
    pub notes: Vec<String>,
}

/// The examples of a [`Database`](crate::Database): rows of one table, each as of a time. Times are in microseconds.
///
/// Each foreign key gives the graph two sets of edges. Those into the referenced rows come first, and have the times of their
/// senders. Those back have no times, since a row is never older than one that it references.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct RowExamples {
    /// The position of that table among the graph's sets of nodes.
    pub table: usize,
    /// The row of each example.
    pub rows: Vec<u32>,
    /// Each example sees the rows that are older than its time, and the rows that those and its own reference.
    pub times: Vec<i64>,
    /// How far each example's label is past the limit, if there is one. Its time is then that limit, and its lag above 0.
    pub lags: Vec<i64>,
    /// Whether those times are the examples' own. Otherwise all have one, at the end of the database.
    pub have_times: bool,
    /// Whether the labels are a column of the table, and not a file of their own.
    pub are_cells: bool,
    /// For each table that has times, that of each row, or [`NO_TIME`](Self::NO_TIME).
    pub row_times: Vec<Option<Vec<i64>>>,
    /// Where times are dates: for each table, its other columns of dates. They are no features, since one
    /// may be later than an example, as the day of delivery is.
    pub dates: Vec<Vec<DateColumn>>,
    /// The time of the last example that trains.
    pub last_seen: i64,
}

/// A column of dates in a database, other than its table's time.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct DateColumn {
    /// That of each row, or [`RowExamples::NO_TIME`].
    pub times: Vec<i64>,
    /// The median of the dates that had passed in training.
    pub centre: i64,
    /// Half the distance between their quartiles, and at least a day.
    pub spread: i64,
}

impl RowExamples {
    /// In place of a time that is unknown.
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

/// What to read of a [`Dataset`]. The default is undirected edges, and neither labels nor edge features.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// What an edge in a file stands for.
    pub direction: Direction,
    /// How to read the labels, if they are needed.
    pub labels: Option<LabelKind>,
    /// Where labels have several columns and no header, the one to read, counted from 1. By default, all.
    pub label: Option<usize>,
    /// Whether to read the edges' features, if there are any. With a trained encoding, that decides.
    pub edge_features: bool,
    /// Whether tables that do not [state their kinds](crate::TableFormat::kinds) are judged by their ids. Sources and
    /// targets are then two kinds if no id is both. If some are, and nothing else says that the two columns hold the same
    /// things, the tables are refused. Without this, they have one kind.
    pub infers_kinds: bool,
    /// Whether a table's features are in the order of their columns' names, so that the file's own order changes nothing.
    pub sorts_columns: bool,
    /// Whether a table that repeats an edge is read as with [`Repeats::Keep`](crate::Repeats::Keep), if its format does not say.
    pub keeps_repeats: bool,
    /// The bytes of memory that reading may take. A file that would need more is refused.
    pub memory: Option<u64>,
    /// Gives the numbers that a checkpoint of format 1 or 2 was trained on, which it checks before it resumes.
    #[doc(hidden)]
    pub as_for_early_checkpoint: bool,
}

impl Dataset {
    /// Keeps only the [targets](Labels::targets) with these numbers, counted from 1. Items that have none of those leave the splits.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] for a number out of range, or one that comes twice.
    pub fn choose_targets(&mut self, numbers: &[usize]) -> Result<(), Error> {
        let all = self.labels.targets();
        let is_fine =
            |(at, number): (usize, &usize)| (1..=all.len()).contains(number) && !numbers[..at].contains(number);
        let unfit =
            || format!("the labels are in columns 1 to {}, and {numbers:?} are not distinct ones of those", all.len());
        ensure("choosing targets", numbers.iter().enumerate().all(is_fine), unfit)?;
        let chosen = numbers.iter().map(|number| (all[number - 1].0.into(), all[number - 1].1.clone())).collect();
        self.labels = Labels::of_columns(chosen);
        let strata = self.labels.strata();
        let parts = self.splits.iter_mut().flat_map(|split| [&mut split.train, &mut split.validation, &mut split.test]);
        parts.for_each(|part| part.retain(|&item| strata.get(item as usize).is_some_and(Option::is_some)));
        Ok(())
    }

    /// Each graph of a collection, with its nodes numbered from 0. It is `None` for a data set of one graph.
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
