//! From edges as a file lists them to edges as a data set holds them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::GraphError;
use crate::text::TextFile;
use crate::{Error, Graph};

/// Edge features are dense, so this many take 4 GiB.
const MAX_FEATURE_VALUES: usize = 1 << 30;

/// What an edge in a file stands for.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// An edge each way. Listing the reverse as well changes nothing.
    #[default]
    Undirected,
    /// One edge, from the first node to the second.
    Directed,
}

/// What becomes of the rows that list one edge. Unless edges are directed, those are the rows for both directions.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeats {
    /// One edge with the sums of their values. Edges with no values get their number of rows as a weight.
    Sum,
    /// One edge with the means of their values.
    Mean,
    /// One edge with the largest of each value.
    Max,
    /// An edge for each.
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

    /// From `width` values for each row to as many for each edge. A column that `has_no_sum` gets its mean instead.
    pub fn merge(&self, values: &[f32], width: usize, has_no_sum: impl Fn(usize) -> bool) -> Vec<f32> {
        let merged = |rows: &[Listing], column| {
            let values = rows.iter().map(|listing| f64::from(values[listing.row() * width + column]));
            let value = match self.repeats {
                Some(Repeats::Sum) if !has_no_sum(column) => values.sum(),
                Some(Repeats::Sum | Repeats::Mean) => values.sum::<f64>() / rows.len() as f64,
                Some(Repeats::Max) => values.fold(f64::MIN, f64::max),
                Some(Repeats::Keep) | None => values.take(1).sum(),
            };
            value as f32
        };
        self.edges().flat_map(|rows| (0..width).map(move |column| merged(rows, column))).collect()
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

/// Refuses edge features of a size that cannot be held.
pub(crate) fn check_feature_size(edges: usize, width: usize, path: &Path) -> Result<(), Error> {
    let cause = match edges.saturating_mul(width) {
        _ if width == 0 => "it gives the edges no feature columns".into(),
        ..=MAX_FEATURE_VALUES => return Ok(()),
        _ => format!("{edges} edges with {width} features each are past the limit of {MAX_FEATURE_VALUES} values"),
    };
    Err(Error::Invalid { path: path.to_owned(), cause })
}
