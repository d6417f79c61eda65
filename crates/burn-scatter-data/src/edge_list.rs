//! From edges as a file lists them to edges as a data set holds them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::GraphError;
use crate::text::TextFile;
use crate::{Error, Graph, Table};

/// As dense edge features, this many take 4 GiB.
const MAX_FEATURE_VALUES: usize = 1 << 30;
/// Sparse features that are wider stay sparse, so that a category costs one entry and not a column for each.
const MAX_DENSE_WIDTH: usize = 64;
const MAX_NODES_BEYOND_ENDS: usize = 10_000_000;

/// Whether the edges in a file are directed.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// An edge each way. Listing the reverse as well changes nothing.
    #[default]
    Undirected,
    /// One edge, from the first node to the second.
    Directed,
}

/// How to combine several rows that list the same edge. If edges are undirected, `a,b` and `b,a` are the same edge.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeats {
    /// One edge, with the sum of each value. Dates are averaged. If the edges have no values, the number of rows
    /// becomes the weight.
    Sum,
    /// One edge, with the mean of each value.
    Mean,
    /// One edge, with the maximum of each value.
    Max,
    /// One edge for each row.
    Keep,
}

/// A directed edge. The order of the fields is the order that edges sort in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge {
    pub receiver: u32,
    pub sender: u32,
}

impl Edge {
    pub fn reversed(self) -> Self {
        Self { receiver: self.sender, sender: self.receiver }
    }
}

const REVERSE: u32 = 1 << 31;

/// The order of the fields is the order that listings sort in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Listing {
    edge: Edge,
    /// The row, which is below 2³¹, and above that whether it lists the edge's reverse.
    origin: u32,
}

impl Listing {
    fn row(&self) -> usize {
        (self.origin & !REVERSE) as usize
    }

    fn is_reverse(&self) -> bool {
        self.origin >= REVERSE
    }
}

/// Edges without self-loops, sorted by receiver and then by sender, and the rows that list each.
pub(crate) struct EdgeList {
    listings: Vec<Listing>,
    /// The number of rows that were listed.
    pub rows: usize,
    loops: Vec<usize>,
    pub repeats: Option<Repeats>,
}

/// Two rows that give one edge different values.
pub(crate) struct Conflict {
    pub edge: Edge,
    pub first: usize,
    pub again: usize,
}

impl EdgeList {
    /// Without `repeats`, an edge counts once.
    pub fn new(listed: Vec<Edge>, direction: Direction, repeats: Option<Repeats>) -> Self {
        let ways = if direction == Direction::Undirected { 2 } else { 1 };
        let (rows, mut listings, mut loops) = (listed.len(), Vec::with_capacity(ways * listed.len()), Vec::new());
        for (row, edge) in (0..).zip(listed) {
            let both = [Listing { edge, origin: row }, Listing { edge: edge.reversed(), origin: row | REVERSE }];
            if edge.sender == edge.receiver { loops.push(row as usize) } else { listings.extend(&both[..ways]) }
        }
        listings.sort_unstable();
        Self { listings, rows, loops, repeats }
    }

    /// The senders and the receivers.
    pub fn ends(&self) -> (Vec<u32>, Vec<u32>) {
        let mut ends = (Vec::with_capacity(self.listings.len()), Vec::with_capacity(self.listings.len()));
        ends.extend(self.edges().map(|rows| (rows[0].edge.sender, rows[0].edge.receiver)));
        ends
    }

    pub fn graph(&self, nodes: usize) -> Result<Graph, GraphError> {
        let (senders, receivers) = self.ends();
        Graph::new(senders, &receivers, nodes)
    }

    /// For each edge, the first row that lists it, or else its reverse.
    pub fn origins(&self) -> impl Iterator<Item = usize> {
        self.edges().map(|rows| rows[0].row())
    }

    /// The rows that gave no edge of their own, with what to say of them.
    pub fn left_out(&self) -> [(Vec<usize>, &'static str); 2] {
        let repeated = self.repeated(false).filter(|_| self.repeats.is_none()).map(|it| it.again).collect();
        [(self.loops.clone(), "an edge from a node to itself is left out"), (repeated, "a repeated edge counts once")]
    }

    /// Lets the rows of an edge merge as `repeats` says if any two of them give it other `values`, and tells whether
    /// they do.
    pub fn settle(&mut self, values: &Table, repeats: Repeats) -> bool {
        let differ = |a, b| difference(values, a, b).is_some();
        let has_conflict = [false, true].into_iter().any(|are_opposite| self.conflict(are_opposite, differ).is_some());
        self.repeats = self.repeats.or(has_conflict.then_some(repeats));
        has_conflict
    }

    /// `lines` has the line of each row.
    pub fn notes(&self, file: &TextFile, lines: &[usize]) -> Vec<String> {
        if self.rows == 0 {
            return vec![file.note("there are no edges")];
        }
        let note = |(rows, remark): (Vec<usize>, _)| file.note_lines(rows.iter().map(|&row| lines[row]), remark);
        self.left_out().into_iter().filter_map(note).collect()
    }

    /// The first two rows of one edge that `differ`: in the same direction, or in opposite ones.
    pub fn conflict(&self, are_opposite: bool, differ: impl Fn(usize, usize) -> bool) -> Option<Conflict> {
        self.repeated(are_opposite).find(|rows| differ(rows.first, rows.again))
    }

    /// From a row of values for each listed row to one for each edge. A column that `has_no_sum` gets its mean instead.
    pub fn merge(&self, values: &Table, has_no_sum: impl Fn(usize) -> bool) -> Table {
        let (mut edges, mut entries) = (self.edges(), Vec::new());
        Table::from_fn([self.edges().count(), values.width()], stays_sparse(values), |_, merged| {
            let rows = edges.next().expect("the edges were counted");
            if rows.len() == 1 || self.repeats.is_none() {
                return merged.extend(values.row(rows[0].row()));
            }
            entries.clear();
            entries.extend(rows.iter().flat_map(|listing| values.row(listing.row())));
            entries.sort_by_key(|entry| entry.0);
            merged.extend(entries.chunk_by(|a, b| a.0 == b.0).map(|stored| {
                let (column, values) = (stored[0].0, stored.iter().map(|entry| f64::from(entry.1)));
                let value = match self.repeats {
                    Some(Repeats::Max) => values.fold(if stored.len() < rows.len() { 0.0 } else { f64::MIN }, f64::max),
                    Some(Repeats::Sum) if !has_no_sum(column as usize) => values.sum(),
                    _ => values.sum::<f64>() / rows.len() as f64,
                };
                (column, value as f32)
            }));
        })
    }

    fn edges(&self) -> impl Iterator<Item = &[Listing]> {
        self.listings.chunk_by(|a, b| a.edge == b.edge && self.repeats != Some(Repeats::Keep))
    }

    fn repeated(&self, are_opposite: bool) -> impl Iterator<Item = Conflict> {
        let pairs = self.listings.array_windows();
        let pairs = pairs.filter(move |[a, b]| a.edge == b.edge && !a.is_reverse() && b.is_reverse() == are_opposite);
        pairs.map(|[a, b]| Conflict { edge: a.edge, first: a.row().min(b.row()), again: a.row().max(b.row()) })
    }
}

/// Normalising by degree takes the square root of a sum of weights, so none may be.
pub(crate) fn has_negative(weights: &Table) -> bool {
    weights.stored().is_ok_and(|weights| weights.iter().any(|&weight| weight < 0.0))
}

fn stays_sparse(values: &Table) -> bool {
    values.width() > MAX_DENSE_WIDTH && values.as_sparse().is_some()
}

/// The first column in which two rows differ, and the value of each.
pub(crate) fn difference(values: &Table, a: usize, b: usize) -> Option<(usize, [f32; 2])> {
    let filled = |row| values.row(row).filter(|entry| entry.1 != 0.0).map(Some).chain([None]);
    let (left, right) = filled(a).zip(filled(b)).find(|(left, right)| left != right)?;
    let column = left.into_iter().chain(right).map(|entry| entry.0).min()?;
    Some((column as usize, [left, right].map(|it| it.filter(|it| it.0 == column).map_or(0.0, |it| it.1))))
}

/// Refuses to give so many edges the features of these `rows`, if those cannot be held.
pub(crate) fn check_feature_size(edges: usize, rows: &Table, path: &Path) -> Result<(), Error> {
    let width = rows.width();
    let cause = match edges.saturating_mul(width) {
        _ if width == 0 => "it has no columns to use as edge features".into(),
        values if values <= MAX_FEATURE_VALUES || stays_sparse(rows) => return Ok(()),
        _ => format!("{edges} edges with {width} features each are past the limit of {MAX_FEATURE_VALUES} values"),
    };
    Err(Error::Invalid { path: path.to_owned(), cause })
}

/// Without features or labels only the edges bound the nodes, and memory must not follow a number in a file.
pub(crate) fn check_bare_nodes(nodes: usize, edges: usize) -> Result<(), String> {
    if nodes > 2 * edges + MAX_NODES_BEYOND_ENDS {
        return Err(format!("{nodes} nodes with no features are too many for {edges} edges"));
    }
    Ok(())
}
