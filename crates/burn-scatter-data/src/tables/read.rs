//! Joins the two tables into a data set.

use std::path::{Path, PathBuf};

use super::edges::{EdgeRows, EdgeTable};
use super::encoding::{Field, NodeEncoding, TableEncoding};
use super::format::{TableFormat, role};
use super::ids::{self, Ids};
use super::kinds::{self, Kinds, Part};
use super::nodes::{NodeTable, Nodes};
use super::reading::Reading;
use super::times::Until;
use crate::csv::CsvTable;
use crate::error::unfit;
use crate::folder::{CSV_EDGES, CSV_NODES, plain_or_gzipped};
use crate::text::TextFile;
use crate::{Dataset, Error, Graph, ReadOptions, Repeats};

/// Reads one graph from a CSV table of edges and optional tables of nodes.
///
/// Columns of numbers, booleans, dates and categories become features. The repository's `docs/data.md` has the rules.
///
/// ```no_run
/// use burn_scatter_data::{LabelKind, ReadOptions, Tables};
///
/// let mut tables = Tables::new(Some("places.csv".into()), "roads.csv.gz".into());
/// (tables.format.source, tables.format.target) = (Some("src".into()), Some("dst".into()));
/// let mut options = ReadOptions::default();
/// options.labels = Some(LabelKind::Numbers);
/// let places = tables.read(options, None)?;
/// println!("{}", places.columns.join("\n"));
/// # Ok::<(), burn_scatter_data::Error>(())
/// ```
#[non_exhaustive]
#[derive(Clone)]
pub struct Tables<'a> {
    /// The table of nodes. Without it, the nodes are the ids that appear in the edges, and have no labels.
    pub nodes: Option<PathBuf>,
    /// A table of only the source nodes, to use instead of `nodes`. It makes sources and targets two kinds of node. Its
    /// id column may have the same name as the edges' source column.
    pub source_nodes: Option<PathBuf>,
    /// Like `source_nodes`, for the target nodes.
    pub target_nodes: Option<PathBuf>,
    /// The table of edges. Any table whose name ends in `.gz` is decompressed.
    pub edges: PathBuf,
    /// The column names and other conventions of the files.
    pub format: TableFormat,
    /// A cut-off time: a date, or a number comparable to the time column. Later edges are dropped before anything else
    /// is read. Later nodes are dropped too, if their table has a column of the same name. A date without a time of day
    /// includes that whole day.
    pub until: Option<String>,
    /// Called with a file's path and the fraction of it that has been read. Each file is read in several passes.
    pub progress: &'a dyn Fn(&Path, f64),
}

/// The result of [`Tables::read`].
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct TableDataset {
    /// The graph. Nodes are numbered in the order of their rows.
    pub data: Dataset,
    /// The id of each node. With two kinds of node, the sources come before the targets.
    pub ids: Vec<String>,
    /// How the columns became features. Save it with a trained model.
    pub encoding: TableEncoding,
    /// The column names of the tables of nodes.
    pub header: Vec<String>,
    /// How the columns were read for training, as messages to show to the user.
    pub columns: Vec<String>,
    /// A column of the edges that looks like times, if [`TableFormat::time`] is not set.
    pub unused_times: Option<String>,
    /// How repeated edges were combined. This differs from [`TableFormat::repeats`] if [`ReadOptions::keeps_repeats`],
    /// edge times or edge labels caused the repeats to be kept.
    pub repeats: Option<Repeats>,
}

impl Tables<'_> {
    /// Uses these files, with the default format.
    pub fn new(nodes: Option<PathBuf>, edges: PathBuf) -> Self {
        let (source_nodes, target_nodes, format) = (None, None, TableFormat::default());
        Self { nodes, source_nodes, target_nodes, edges, format, until: None, progress: &|_, _| () }
    }

    /// Uses `nodes.csv` and `edges.csv` in `dir`. Either may be gzipped, with a name that ends in `.gz`.
    pub fn in_folder(dir: &Path) -> Self {
        Self::new(Some(plain_or_gzipped(dir, CSV_NODES)), plain_or_gzipped(dir, CSV_EDGES))
    }

    /// Reads the graph.
    ///
    /// For training, pass `None` as `trained`. For prediction, pass the [encoding](TableDataset::encoding) of the
    /// training data. The model's feature columns are then found by name. Of the columns that the format names, only
    /// the ids, sources and targets must be present, and the times if the model uses them.
    ///
    /// For training, a missing number is filled with its column's mean over all rows. To use only the training rows,
    /// call [`TableEncoding::fill_from`] afterwards.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if a file is missing or unreadable, [`Error::Line`] for a wrong or ambiguous row,
    /// [`Error::Invalid`] if there is nothing to train on, and [`Error::Unsettled`] where an option would help.
    pub fn read(&self, options: ReadOptions, trained: Option<&TableEncoding>) -> Result<TableDataset, Error> {
        let paths = [&self.nodes, &self.source_nodes, &self.target_nodes];
        let [shared, sources, targets] =
            paths.map(|path| path.as_deref().map(|path| self.format.decode(path, options.memory)).transpose());
        let (shared, own, edges_file) =
            (shared?, [sources?, targets?], self.format.decode(&self.edges, options.memory)?);
        let Self { format, progress, .. } = self;
        let reading = &mut Reading {
            format,
            options,
            trained,
            takes_codes: false,
            hides_dates: false,
            progress,
            notes: Vec::new(),
            columns: Vec::new(),
        };
        let mut shared = shared.as_ref().map(|file| NodeTable::open(file, None, reading)).transpose()?;
        let mut edges = EdgeTable::open(&edges_file, reading)?;
        let mut open =
            |end: usize| own[end].as_ref().map(|file| NodeTable::open(file, Some(edges.end_names()[end]), reading));
        let mut own = [open(0).transpose()?, open(1).transpose()?];
        if let Some(until) = self.until.as_deref().map(|text| Until::new(text, "until")).transpose()? {
            let column = edges.drop_later(&until, reading)?;
            shared
                .iter_mut()
                .chain(own.iter_mut().flatten())
                .try_for_each(|it| it.drop_later(&until, &column, reading))?;
        }
        let tables: Vec<_> = shared.iter().chain(own.iter().flatten()).map(|nodes| &nodes.table).collect();
        if trained.is_none() {
            format.check_lists(&tables, &edges.table)?;
        }
        let header = tables.iter().flat_map(|table| table.named_columns().map(|at| table.name(at).into())).collect();

        let kinds = Kinds::stated(&edges, shared.is_some(), own.iter().any(Option::is_some), reading)?;
        let (parts, rows) = match (&kinds, &shared) {
            (Kinds::Two(_), None) => read_nodes(&own.each_ref().map(Option::as_ref), &edges, reading)?,
            _ => read_nodes(&[shared.as_ref()], &edges, reading)?,
        };
        let (names, parts, rows) = kinds.settle(parts, rows, &edges, shared.is_some(), reading)?;
        let nodes = kinds::assemble(names, parts, reading)?;
        let encoding =
            TableEncoding { nodes: nodes.encoding, edges: rows.fields.clone(), has_times: reading.keeps_times() };
        let (edge_set, edge_labels, repeats) = edges.edge_set(rows, &nodes.sets, reading)?;
        let graph = Graph::from_sets(nodes.sets, vec![edge_set]).map_err(unfit(&self.edges))?;
        let (notes, splits) = (std::mem::take(&mut reading.notes), Vec::from_iter(nodes.split));
        let data = Dataset { labels: nodes.labels, edge_labels, splits, notes, ..graph.into() };
        let unused_times = edges.unused_times().map(String::from);
        Ok(TableDataset {
            data,
            ids: nodes.ids,
            encoding,
            header,
            columns: std::mem::take(&mut reading.columns),
            unused_times,
            repeats,
        })
    }

    /// Reads a file of node pairs, and returns each pair as two positions in `ids`.
    ///
    /// The columns may have the format's names, or the names `source` and `target`. An id may carry the apostrophe that
    /// [`defused`](crate::defused) adds.
    ///
    /// # Errors
    ///
    /// The same as [`read`](Self::read) for a table of edges, such as an id that is not in `ids`.
    pub fn read_pairs(&self, path: &Path, ids: &[String]) -> Result<Vec<[u32; 2]>, Error> {
        self.pairs_among(path, &mut [Ids::of_graph(ids, "the graph")])
    }

    /// Like [`read_pairs`](Self::read_pairs), for two kinds of node. Each pair is a position in `sources` and a
    /// position in `targets`.
    pub fn read_pairs_between(
        &self,
        path: &Path,
        sources: &[String],
        targets: &[String],
    ) -> Result<Vec<[u32; 2]>, Error> {
        self.pairs_among(
            path,
            &mut [Ids::of_graph(sources, "the graph's sources"), Ids::of_graph(targets, "the graph's targets")],
        )
    }

    fn pairs_among(&self, path: &Path, ids: &mut [Ids]) -> Result<Vec<[u32; 2]>, Error> {
        let (file, usual) = (self.format.decode(path, None)?, TableFormat::default());
        let open = |header: &TableFormat, roles: &TableFormat| {
            CsvTable::new(&file, header.header_of_edges(), roles.ends(), self.progress, &mut Vec::new())
        };
        let mut opened = open(&usual, &self.format).or_else(|error| open(&usual, &usual).map_err(|_| error));
        if !self.format.edge_header.is_empty() {
            let bare = TableFormat { edge_header: vec!["source".into(), "target".into()], ..TableFormat::default() };
            opened = opened.or_else(|_| open(&bare, &bare)).or_else(|_| open(&self.format, &self.format));
        }
        let (table, ends) = opened?;
        table.rows().map(|row| ids::ends(ids, &table, &row?, ends)).collect()
    }
}

/// Reads the table of all nodes, or those of the sources and of the targets, and then the edges. Where there is no
/// table, the nodes are those that the edges name.
fn read_nodes<'a>(
    tables: &[Option<&NodeTable<'a>>],
    edges: &EdgeTable<'a>,
    reading: &mut Reading,
) -> Result<(Vec<Part<'a>>, EdgeRows), Error> {
    check_labels(tables, edges.table.file, reading)?;
    check_roles(tables, edges.table.file, reading)?;
    let (mut ids, mut nodes) = (Vec::new(), Vec::new());
    for (end, table) in tables.iter().enumerate() {
        let trained = reading.trained.map(|trained| trained_fields(trained, end, tables.len()));
        let (own, known) = match (table, trained.transpose()?) {
            (Some(table), trained) => table.read(trained, reading)?,
            (None, Some([_, ..])) => {
                let option = if tables.len() == 1 { "nodes" } else { kinds::OWN_TABLES[end] };
                return Err(without_nodes(
                    edges.table.file,
                    "the node columns that the model needs are missing",
                    option,
                ));
            }
            (None, _) => (Ids::default(), Nodes::default()),
        };
        ids.push(own);
        nodes.push(known);
    }
    let rows = edges.read(&mut ids, reading)?;
    let files = tables.iter().map(|table| table.map_or(edges.table.file, |nodes| nodes.table.file));
    Ok((ids.into_iter().zip(nodes).zip(files).map(|((ids, nodes), file)| Part { ids, nodes, file }).collect(), rows))
}

/// A model's fields for one of so many tables.
fn trained_fields(trained: &TableEncoding, end: usize, tables: usize) -> Result<&[Field], Error> {
    match &trained.nodes {
        NodeEncoding::Fields(fields) => Ok(fields),
        NodeEncoding::Ids(_) => Ok(&[]),
        NodeEncoding::Kinds([sources, targets]) if tables == 1 && sources.fields != targets.fields => {
            let cause = "the model needs different columns for sources and for targets".into();
            Err(Error::Argument { operation: "reading tables", cause }
                .or_set("Give each kind its own table with", &kinds::OWN_TABLES))
        }
        NodeEncoding::Kinds(kinds) => Ok(&kinds[end].fields),
    }
}

/// To train on labels of nodes, exactly one table must have them.
fn check_labels(tables: &[Option<&NodeTable>], edges: &TextFile, reading: &Reading) -> Result<(), Error> {
    if reading.trained.is_some() || reading.node_labels().is_none() {
        return Ok(());
    }
    let tables: Vec<_> = tables.iter().flatten().collect();
    match (&tables[..], tables.iter().filter(|table| !table.labels.is_empty()).count()) {
        ([], _) => Err(without_nodes(edges, "there are no labels", "nodes")),
        ([first, ..], 0) => Err(first.table.lacks(role("label", &reading.format.label))),
        ([_, second], 2) => {
            Err(second.table.file.invalid("both tables of nodes have labels. Rename the column in one"))
        }
        _ => Ok(()),
    }
}

/// Without a table of nodes, whoever names one of its columns probably means one of the edges'.
fn check_roles(tables: &[Option<&NodeTable>], edges: &TextFile, reading: &Reading) -> Result<(), Error> {
    let TableFormat { id, label, split, .. } = reading.format;
    match [("id", id), ("label", label), ("split", split)].into_iter().find(|(_, name)| name.is_some()) {
        Some((option, _)) if reading.trained.is_none() && tables.iter().all(Option::is_none) => {
            let cause = format!(
                "{} comes with no table of nodes, so there is no {option} column to name",
                edges.path.display()
            );
            Err(Error::Argument { operation: "reading tables", cause }.or_set("Leave out", &[option]))
        }
        _ => Ok(()),
    }
}

fn without_nodes(edges: &TextFile, lacking: &str, option: &'static str) -> Error {
    let cause = format!("{} comes with no table of nodes, so {lacking}", edges.path.display());
    Error::Argument { operation: "reading tables", cause }.or_set("Give the table with", &[option])
}
