//! A user's own graph, as a table of nodes and one of edges.

mod classes;
mod csv_folder;
mod edges;
mod encoder;
mod encoding;
mod format;
mod ids;
mod nodes;
mod survey;

use std::path::{Path, PathBuf};

use crate::table::{Progress, Table};
use crate::text::TextFile;
use crate::{Dataset, Error, ReadOptions};
pub use csv_folder::{CsvDataset, CsvEncoding};
use edges::EdgeTable;
pub use encoding::TableEncoding;
pub use format::TableFormat;
use ids::Ids;
use nodes::{NodeTable, Nodes};

pub(crate) const NODES_FILE: &str = "nodes.csv";
pub(crate) const EDGES_FILE: &str = "edges.csv";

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
    /// Whether every feature of a node must be a number, and none may be missing.
    takes_only_numbers: bool,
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

/// One reading of the tables.
struct Reading<'a> {
    format: &'a TableFormat,
    options: ReadOptions,
    /// The encoding of a model that is to predict, or `None` to train one.
    trained: Option<&'a TableEncoding>,
    takes_only_numbers: bool,
    progress: Progress<'a>,
    notes: Vec<String>,
    columns: Vec<String>,
}

impl Tables<'_> {
    /// Files with the default format.
    pub fn new(nodes: Option<PathBuf>, edges: PathBuf) -> Self {
        Self { nodes, edges, format: TableFormat::default(), progress: &|_, _| (), takes_only_numbers: false }
    }

    /// `nodes.csv` and `edges.csv` in `dir`, or the same with `.gz`.
    pub fn in_folder(dir: &Path) -> Self {
        Self::new(Some(plain_or_gzipped(dir, NODES_FILE)), plain_or_gzipped(dir, EDGES_FILE))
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
        let Self { format, progress, takes_only_numbers, .. } = self;
        let (notes, columns) = (Vec::new(), Vec::new());
        let mut reading =
            Reading { format, options, trained, takes_only_numbers: *takes_only_numbers, progress, notes, columns };
        let node_table = nodes_file.as_ref().map(|file| NodeTable::open(file, &mut reading)).transpose()?;
        let edge_table = EdgeTable::open(&edges_file, &mut reading)?;
        if trained.is_none() {
            format.check_lists(node_table.as_ref().map(|nodes| &nodes.table), &edge_table.table)?;
        }
        let header =
            node_table.iter().flat_map(|nodes| nodes.table.named_columns().map(|at| nodes.table.name(at).into()));
        let header = header.collect();

        let (nodes, edges) = if let Some(table) = node_table {
            let mut nodes = table.read(&mut reading)?;
            let edges = edge_table.read(&mut nodes.ids, &mut reading)?;
            (nodes, edges)
        } else {
            Nodes::check_needless(&edges_file, &reading)?;
            let mut ids = Ids::default();
            let edges = edge_table.read(&mut ids, &mut reading)?;
            (Nodes::of_ids(ids, &edges_file, &mut reading)?, edges)
        };
        let data = Dataset {
            weights: edges.weights,
            edge_features: edges.features,
            labels: nodes.labels,
            splits: Vec::from_iter(nodes.split),
            ..Dataset::new(nodes.features, edges.ends, reading.notes)
        };
        let encoding = TableEncoding { nodes: nodes.encoding, edges: edges.fields };
        Ok(TableDataset { data, ids: nodes.ids.texts, encoding, header, columns: reading.columns })
    }

    /// Reads a file of sources and targets, under the format's names or the usual ones, as positions in `ids`.
    ///
    /// # Errors
    ///
    /// Those of [`read`](Self::read) for a file of edges, such as an id that is not in `ids`.
    pub fn read_pairs(&self, path: &Path, ids: &[String]) -> Result<Vec<[u32; 2]>, Error> {
        let (file, usual) = (self.text(path)?, TableFormat::default());
        let open = |format: &TableFormat| Table::new(&file, format.ends(), self.progress, &mut Vec::new());
        let (table, ends) = open(&self.format).or_else(|error| open(&usual).map_err(|_| error))?;
        let mut ids = Ids::of_graph(ids);
        table.rows().map(|row| ids.edge(&table, &row?, ends).map(|edge| [edge.sender, edge.receiver])).collect()
    }

    fn text(&self, path: &Path) -> Result<TextFile, Error> {
        TextFile::decode(path.to_owned(), self.format.text_encoding()?)
    }
}

pub(crate) fn plain_or_gzipped(dir: &Path, name: &str) -> PathBuf {
    let (plain, gzipped) = (dir.join(name), dir.join(format!("{name}.gz")));
    if !plain.exists() && gzipped.exists() { gzipped } else { plain }
}
