//! Joins the two tables into a data set.

use std::path::{Path, PathBuf};

use super::edges::EdgeTable;
use super::encoding::TableEncoding;
use super::format::TableFormat;
use super::ids::Ids;
use super::nodes::{NodeTable, Nodes};
use super::reading::Reading;
use crate::csv::CsvTable;
use crate::error::unfit;
use crate::folder::{CSV_EDGES, CSV_NODES, plain_or_gzipped};
use crate::text::TextFile;
use crate::{Dataset, Error, ReadOptions};

/// The CSV files of one graph, and how they are written.
///
/// Columns of numbers, truth values, dates and categories become features. The repository's `docs/data.md` has the rules.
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
    /// Without it, the nodes are those that the edges name, and have no labels.
    pub nodes: Option<PathBuf>,
    /// A file whose name ends in `.gz` is unpacked, as is that of the nodes.
    pub edges: PathBuf,
    /// The names of the columns, and more.
    pub format: TableFormat,
    /// It is told a file, and the share of it that is read. A file takes up to three passes.
    pub progress: &'a dyn Fn(&Path, f64),
}

/// What [`Tables`] hold.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct TableDataset {
    /// The graph. Nodes are numbered in the order of their rows.
    pub data: Dataset,
    /// The id of each node, `[nodes]`.
    pub ids: Vec<String>,
    /// What the feature columns stand for. Keep it with a trained model.
    pub encoding: TableEncoding,
    /// The names in the header of the nodes.
    pub header: Vec<String>,
    /// How the columns were read for training, as messages to show to the user.
    pub columns: Vec<String>,
}

impl Tables<'_> {
    /// Files with the default format.
    pub fn new(nodes: Option<PathBuf>, edges: PathBuf) -> Self {
        Self { nodes, edges, format: TableFormat::default(), progress: &|_, _| () }
    }

    /// `nodes.csv` and `edges.csv` in `dir`, or the same with `.gz`.
    pub fn in_folder(dir: &Path) -> Self {
        Self::new(Some(plain_or_gzipped(dir, CSV_NODES)), plain_or_gzipped(dir, CSV_EDGES))
    }

    /// Reads the graph. `trained` is the encoding of a model that is to predict: its columns are then found by name,
    /// and those of the format need not be there, but for the ids, sources and targets.
    ///
    /// For training, missing cells are filled from all rows until [`TableEncoding::fill_from`] is called.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if a file is missing or unreadable, [`Error::Line`] for a wrong or ambiguous row,
    /// [`Error::Invalid`] if there is nothing to train on, and [`Error::Unsettled`] where an option would help.
    pub fn read(&self, options: ReadOptions, trained: Option<&TableEncoding>) -> Result<TableDataset, Error> {
        let nodes_file = self.nodes.as_deref().map(|path| self.text(path)).transpose()?;
        let edges_file = self.text(&self.edges)?;
        let Self { format, progress, .. } = self;
        let mut reading = Reading { format, options, trained, progress, notes: Vec::new(), columns: Vec::new() };
        let node_table = nodes_file.as_ref().map(|file| NodeTable::open(file, &mut reading)).transpose()?;
        let edge_table = EdgeTable::open(&edges_file, &mut reading)?;
        if trained.is_none() {
            format.check_lists(node_table.as_ref().map(|nodes| &nodes.table), &edge_table.table)?;
        }
        let header =
            node_table.iter().flat_map(|nodes| nodes.table.named_columns().map(|at| nodes.table.name(at).into()));
        let header = header.collect();

        let (nodes, (graph, edge_fields)) = if let Some(table) = node_table {
            let mut nodes = table.read(&mut reading)?;
            let edges = edge_table.read(&mut nodes.ids, &mut reading)?;
            (nodes, edges)
        } else {
            Nodes::check_needless(&edges_file, &reading)?;
            let mut ids = Ids::default();
            let edges = edge_table.read(&mut ids, &mut reading)?;
            (Nodes::of_ids(ids, &edges_file, &mut reading)?, edges)
        };
        let graph = graph.with_features(nodes.features).map_err(unfit(&self.edges))?;
        let (labels, splits) = (nodes.labels, Vec::from_iter(nodes.split));
        let data = Dataset { graph, node_offsets: None, labels, splits, notes: reading.notes };
        let encoding = TableEncoding { nodes: nodes.encoding, edges: edge_fields };
        Ok(TableDataset { data, ids: nodes.ids.texts, encoding, header, columns: reading.columns })
    }

    /// Reads a file of sources and targets, under the format's names or the usual ones, as positions in `ids`.
    ///
    /// # Errors
    ///
    /// Those of [`read`](Self::read) for a file of edges, such as an id that is not in `ids`.
    pub fn read_pairs(&self, path: &Path, ids: &[String]) -> Result<Vec<[u32; 2]>, Error> {
        let (file, usual) = (self.text(path)?, TableFormat::default());
        let open = |format: &TableFormat| CsvTable::new(&file, format.ends(), self.progress, &mut Vec::new());
        let (table, ends) = open(&self.format).or_else(|error| open(&usual).map_err(|_| error))?;
        let mut ids = Ids::of_graph(ids);
        table.rows().map(|row| ids.edge(&table, &row?, ends).map(|edge| [edge.sender, edge.receiver])).collect()
    }

    fn text(&self, path: &Path) -> Result<TextFile, Error> {
        TextFile::decode(path.to_owned(), self.format.text_encoding()?).map_err(|error| match error {
            Error::Line { .. } => error.or_set("Or name its encoding, such as windows-1252, with", &["encoding"]),
            _ => error,
        })
    }
}
