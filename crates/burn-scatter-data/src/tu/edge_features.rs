//! Edge features from attributes and labels.

use super::TuEdgeEncoding;
use super::files::{EDGE_ATTRIBUTES, EDGE_LABELS, EDGES, Files};
use super::table::{Source, Table};
use crate::edge_list::{Conflict, EdgeList};
use crate::grid::Grid;
use crate::{Error, SparseMatrix};

const SOURCE: Source = Source { attributes: EDGE_ATTRIBUTES, labels: EDGE_LABELS, list: (EDGES, "edges") };

/// `trained` is the encoding of a model that is to predict, or `None` to train one.
pub(super) fn read(
    files: &Files,
    (edges, rows): (&EdgeList, usize),
    trained: Option<&TuEdgeEncoding>,
    notes: &mut Vec<String>,
) -> Result<(TuEdgeEncoding, SparseMatrix), Error> {
    let table = SOURCE.read(files, rows, trained.map(|it| [it.attributes, it.labels.len()]), notes)?;
    if table.is_empty() {
        let either = format!("{EDGE_LABELS} or {}", files.file_name(EDGE_ATTRIBUTES));
        return Err(files.lacks(&either, "reading edge features"));
    }
    encode(&table, edges, trained, notes)
}

pub(crate) fn encode(
    table: &Table,
    edges: &EdgeList,
    trained: Option<&TuEdgeEncoding>,
    notes: &mut Vec<String>,
) -> Result<(TuEdgeEncoding, SparseMatrix), Error> {
    check_repeats(edges, &table.attributes)?;
    check_repeats(edges, &table.labels)?;
    let own = || TuEdgeEncoding { attributes: table.num_attributes(), labels: table.distinct_labels() };
    let encoding = trained.cloned().unwrap_or_else(own);
    let entries = table.encode(edges.origins(), &encoding.labels, notes);
    let columns = encoding.attributes + encoding.labels.iter().map(Vec::len).sum::<usize>();
    Ok((encoding, SparseMatrix::from_entries(edges.len(), columns, entries)))
}

/// A repeated edge counts once, so its features must not differ.
fn check_repeats<T: PartialEq>(edges: &EdgeList, grid: &Option<Grid<T>>) -> Result<(), Error> {
    let Some(grid) = grid else { return Ok(()) };
    let Some(Conflict { edge, first, again }) = edges.conflict(false, |a, b| grid.row(a) != grid.row(b)) else {
        return Ok(());
    };
    let (from, to, line) = (edge.sender + 1, edge.receiver + 1, grid.lines[first]);
    let cause = format!("the edge from {from} to {to} is repeated, with other values than on line {line}: keep one");
    Err(grid.file.error(grid.lines[again], cause))
}
