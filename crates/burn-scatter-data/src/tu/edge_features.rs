//! Where each edge came from in the files, and its features.

use super::TuEdgeEncoding;
use super::files::{EDGE_ATTRIBUTES, EDGE_LABELS, EDGES, Files, Grid};
use super::table::Source;
use crate::dataset::Edge;
use crate::edge_list::{EdgeList, ListedEdge};
use crate::{Error, SparseMatrix};

const SOURCE: Source = Source { attributes: EDGE_ATTRIBUTES, labels: EDGE_LABELS, list: (EDGES, "edges") };

/// The edges of the file with their rows in it, sorted.
pub(super) struct Listing(Vec<(Edge, usize)>);

impl Listing {
    pub fn new(listed: &[ListedEdge]) -> Self {
        let mut rows: Vec<_> = listed.iter().map(|listed| listed.edge).zip(0..).collect();
        rows.sort_unstable();
        Self(rows)
    }

    /// For each edge, the first row that lists it, or else its reverse.
    pub fn origins(&self, edges: &EdgeList) -> Vec<usize> {
        let row_of = |edge| self.0.get(self.0.partition_point(|row| row.0 < edge)).filter(|row| row.0 == edge);
        let origin = |edge: Edge| row_of(edge).or_else(|| row_of(edge.reversed())).expect("each edge is listed").1;
        edges
            .senders
            .iter()
            .zip(&edges.receivers)
            .map(|(&sender, &receiver)| origin(Edge { sender, receiver }))
            .collect()
    }

    /// `trained` is the encoding of a model that is to predict, or `None` to train one.
    pub fn features(
        &self,
        files: &Files,
        origins: &[usize],
        trained: Option<&TuEdgeEncoding>,
        notes: &mut Vec<String>,
    ) -> Result<(TuEdgeEncoding, SparseMatrix), Error> {
        let table = SOURCE.read(files, self.0.len(), trained.map(|it| [it.attributes, it.labels.len()]), notes)?;
        if table.is_empty() {
            return Err(
                files.lacks(&format!("{EDGE_LABELS} or {}", files.file_name(EDGE_ATTRIBUTES)), "reading edge features")
            );
        }
        self.check_repeats(&table.attributes)?;
        self.check_repeats(&table.labels)?;
        let own = || TuEdgeEncoding { attributes: table.num_attributes(), labels: table.distinct_labels() };
        let encoding = trained.cloned().unwrap_or_else(own);
        let entries = table.encode(origins.iter().copied(), &encoding.labels, notes);
        let columns = encoding.attributes + encoding.labels.iter().map(Vec::len).sum::<usize>();
        Ok((encoding, SparseMatrix::from_entries(origins.len(), columns, entries)))
    }

    /// A repeated edge counts once, so its features must not differ.
    fn check_repeats<T: PartialEq>(&self, grid: &Option<Grid<T>>) -> Result<(), Error> {
        let Some(grid) = grid else { return Ok(()) };
        let mut repeats = self.0.array_windows().filter(|[(a, _), (b, _)]| a == b && a.sender != a.receiver);
        let Some(&[(edge, first), (_, again)]) = repeats.find(|[(_, a), (_, b)]| grid.row(*a) != grid.row(*b)) else {
            return Ok(());
        };
        let (from, to, line) = (edge.sender + 1, edge.receiver + 1, grid.lines[first]);
        let cause =
            format!("the edge from {from} to {to} is repeated, with other values than on line {line}: keep one");
        Err(grid.file.error(grid.lines[again], cause))
    }
}
