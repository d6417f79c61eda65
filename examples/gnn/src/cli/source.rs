//! Which data set the command line names.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use burn_scatter_data::{
    Database, FolderKind, Planetoid, Repeats, TableFormat, Tables, cache_dir, download_tu, foreign_format, has_tu,
    karate_club,
};
use burn_scatter_train::{Encoding, SavedModel};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::console::note;
use super::found::{Found, PLANETOIDS, in_folder, planetoid};

const NOT_FOR_DATABASES: [&str; 14] = [
    "data",
    "data_dir",
    "nodes",
    "source_nodes",
    "target_nodes",
    "edges",
    "source",
    "target",
    "weight",
    "kinds",
    "edge_label",
    "node_header",
    "edge_header",
    "repeats",
];

/// For `#[command(flatten)]` in every command that reads data.
#[derive(Args, Clone)]
pub struct DataFlags {
    /// The data set: a folder, an .npz file, or a name such as cora
    ///
    /// A folder contains nodes.csv and edges.csv, or a data set in the TU or OGB format, or one that PyTorch Geometric
    /// has downloaded.
    ///
    /// The names are karate (built in), cora, citeseer, mutag, proteins, and tu:NAME for any TU data set. All but
    /// karate are downloaded at first use. If a folder of the same name contains a data set, the folder is used.
    /// Without any data, `gnn train` uses karate.
    #[arg(long, value_name = "PATH|NAME", help_heading = "Data")]
    #[arg(conflicts_with_all = ["nodes", "source_nodes", "target_nodes", "edges"])]
    data: Option<Source>,
    /// The folder that named data sets are downloaded to and read from [default: in your cache folder]
    ///
    /// It may be the root folder of PyTorch Geometric's data sets.
    #[arg(long, value_name = "DIR", help_heading = "Data")]
    data_dir: Option<PathBuf>,
    /// A CSV file with a row for each node, which may be gzipped
    ///
    /// Use --nodes and --edges in place of --data. To predict links or the labels of edges, --edges alone is enough.
    #[arg(long, value_name = "FILE", requires = "edges", help_heading = "Data")]
    nodes: Option<PathBuf>,
    /// A CSV file with a row for each edge, which may be gzipped
    #[arg(long, value_name = "FILE", help_heading = "Data")]
    edges: Option<PathBuf>,
    /// A CSV file of only the source nodes, such as users, in place of --nodes
    ///
    /// This flag implies two kinds of node. The ids are in the column "id", or in a column with the same name as in the
    /// edges, such as userId.
    #[arg(long, value_name = "FILE", requires = "edges", conflicts_with = "nodes", help_heading = "Data")]
    source_nodes: Option<PathBuf>,
    /// A CSV file of only the target nodes, such as movies, in place of --nodes
    ///
    /// It is read like --source-nodes. One of the two files may have labels, to classify or regress the nodes of that
    /// kind.
    #[arg(long, value_name = "FILE", requires = "edges", conflicts_with = "nodes", help_heading = "Data")]
    target_nodes: Option<PathBuf>,
    /// Stop with an error if the data or the run would need more memory than this [default: what the system allows]
    ///
    /// The default is the lowest of the limits of the machine, its container and ulimit. The need is a rough estimate,
    /// and the memory of a GPU or a server is not checked.
    #[arg(long, value_name = "GB", value_parser = gigabytes, help_heading = "Data")]
    memory: Option<u64>,
    /// The column with the nodes' ids [default: id]
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    id: Option<String>,
    /// The column to predict, or several separated by commas [default: label]
    ///
    /// TU, OGB and .npz data has no column names. There, give the numbers of the label columns, counted from 1. The
    /// default is all of them.
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    label: Option<String>,
    /// The column that marks each row as train, val or test [default: split]
    ///
    /// If the data has no split, each run draws one from its seed.
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    split: Option<String>,
    /// The column with the node that each edge starts from [default: source]
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    source: Option<String>,
    /// The column with the node that each edge points to [default: target]
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    target: Option<String>,
    /// The column with the edges' weights [default: weight]
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    weight: Option<String>,
    /// The column of the edges to predict, in place of a label of the nodes
    ///
    /// It contains numbers, with --task regress, or up to 1,000 classes. An empty cell means no label.
    #[arg(long, value_name = "COLUMN", help_heading = "Column names")]
    edge_label: Option<String>,
    /// The names of all columns, in order, for a file of nodes without a header, such as id,label
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Column names")]
    node_header: Vec<String>,
    /// The names of all columns, in order, for a file of edges without a header, such as source,target
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Column names")]
    edge_header: Vec<String>,
    /// Columns to leave out
    ///
    /// In a database, write COLUMN for that column of every table, or TABLE.COLUMN. The columns are added to those that
    /// the database's description ignores.
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Reading tables")]
    ignore: Vec<String>,
    /// Columns to read as categories, even if they look like numbers or names
    ///
    /// A cell such as "a|b" is then one category, not a set of two. In a database, columns are written as for --ignore.
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Reading tables")]
    categorical: Vec<String>,
    /// The text encoding of all CSV files, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL", help_heading = "Reading tables")]
    encoding: Option<String>,
    /// How to merge the rows of an edge that is listed more than once
    ///
    /// sum, mean and max combine the rows' weights or features into one edge. keep makes each row an edge of its own.
    ///
    /// The default is keep if the trainer chooses a model of nodes for you. Otherwise a repeated edge counts once, and
    /// it is an error if its rows differ. Links with --time, and edges with --edge-label, always use keep.
    #[arg(long, value_name = "HOW", help_heading = "Reading tables")]
    #[arg(value_parser = PossibleValuesParser::new(["sum", "mean", "max", "keep"])
        .try_map(|name| serde_json::from_value::<Repeats>(name.into())))]
    repeats: Option<Repeats>,
    /// The kinds of node at the two ends of an edge, such as user,movie, or user,user for one kind
    ///
    /// Two kinds have separate ids, so user 31 is not movie 31. For links and the labels of edges, the default is two
    /// kinds if no id occurs as both a source and a target. Where the data is ambiguous, an error asks for this flag.
    #[arg(long, value_name = "SOURCE,TARGET", value_parser = kinds, help_heading = "Reading tables")]
    kinds: Option<[String; 2]>,
    /// The column with the edges' times, as dates, Unix times or other numbers
    ///
    /// Links and labelled edges are then split by time. The last 10% of the edges are the test set, and the 5% before
    /// them are the validation set. Each example sees only edges that are strictly older.
    ///
    /// With --labels, this flag names the column of times in that file [default: time].
    #[arg(long, value_name = "COLUMN", help_heading = "Time")]
    time: Option<String>,
    /// Drop every edge, or row of a database, that is later than this date or time
    ///
    /// The edges are dropped before anything else is read. Later nodes are dropped too, if their table has a time
    /// column of the same name. Without --time, the one column that looks like times is used. A saved model does not
    /// remember this limit.
    ///
    /// In a database, later labels are dropped too, except those that the file of --labels marks as test.
    #[arg(long, value_name = "DATE", allow_negative_numbers = true, help_heading = "Time")]
    until: Option<String>,
    /// An SQLite file, or a TOML file that describes tables in CSV, Parquet or SQLite files
    ///
    /// `gnn schema` prints such a description for you to edit. SQLite and Parquet need the cargo features sqlite and
    /// parquet.
    #[arg(long, value_name = "FILE", conflicts_with_all = NOT_FOR_DATABASES, help_heading = "Databases")]
    database: Option<PathBuf>,
    /// The table whose rows are predicted
    #[arg(long, value_name = "NAME", requires = "database", help_heading = "Databases")]
    table: Option<String>,
    /// A CSV or Parquet file of labels for the rows of --table
    ///
    /// Its columns are the table's key, "time", "label" and optionally "split". Give other names with --id, --time,
    /// --label and --split. A row of the table may have labels at many times.
    ///
    /// Without this file, --label names a column of the table itself.
    #[arg(long, value_name = "FILE", requires = "database", help_heading = "Databases")]
    labels: Option<PathBuf>,
}

fn gigabytes(text: &str) -> Result<u64> {
    text.parse::<f64>()
        .ok()
        .filter(|&count| count > 0.0)
        .map(|count| (count * 1e9) as u64)
        .context("expected a number above 0")
}

fn kinds(text: &str) -> Result<[String; 2]> {
    let names: Vec<_> = text.split(',').map(|name| name.trim().to_lowercase()).collect();
    let names = names.try_into().ok().filter(|names: &[String; 2]| !names.contains(&String::new()));
    names.context("expected two names with a comma between them, such as user,movie")
}

#[derive(Clone)]
enum Source {
    Karate,
    Planetoid(Planetoid),
    /// A TU data set, by its name.
    Tu(String),
    Path(PathBuf),
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let path = Path::new(text);
        Ok(match text.to_lowercase().as_str() {
            // A user's own folder may well be called `cora`.
            _ if FolderKind::of(path).is_ok() || path.join("nodes.csv").exists() => Self::Path(path.into()),
            "karate" => Self::Karate,
            "cora" => Self::Planetoid(Planetoid::Cora),
            "citeseer" => Self::Planetoid(Planetoid::Citeseer),
            "mutag" | "proteins" => Self::Tu(text.to_uppercase()),
            _ if let Some(name) = text.strip_prefix("tu:") => Self::Tu(name.into()),
            name if path.is_dir() || name.ends_with(".npz") => Self::Path(path.into()),
            name if name.ends_with(".toml") || foreign_format(path).is_some_and(|it| it.contains("SQLite")) => {
                bail!("this is a database, so name it with --database")
            }
            _ if let Some(format) =
                path.is_file().then(|| foreign_format(path)).flatten().filter(|_| !text.ends_with(".gz")) =>
            {
                bail!("this is {format}. Save its nodes and its edges as CSV, and name those with --nodes and --edges")
            }
            _ if path.exists() => bail!("this is a file; name the folder that contains it, or use --nodes and --edges"),
            _ => {
                bail!("expected a folder, an .npz file, or one of karate, cora, citeseer, mutag, proteins and tu:NAME")
            }
        })
    }
}

impl DataFlags {
    pub fn names_any(&self) -> bool {
        self.data.is_some() || self.edges.is_some() || self.is_database()
    }

    pub fn is_database(&self) -> bool {
        self.database.is_some()
    }

    /// Whether the data is a published set, which has its published model.
    pub fn has_name(&self) -> bool {
        self.edges.is_none() && !self.is_database() && !matches!(self.data, Some(Source::Path(_)))
    }

    pub fn memory(&self) -> Option<u64> {
        self.memory.or_else(super::memory::allowed)
    }

    pub fn labels_edges(&self) -> bool {
        self.edge_label.is_some()
    }

    /// Refuses flags for edges that would have no effect on this task.
    pub fn check_task(&self, is_link: bool) -> Result<()> {
        if self.is_database() {
            ensure!(!is_link, "--task link does not work with --database. Use --task classify or regress");
            ensure!(
                self.table.is_some(),
                "name the table whose rows are predicted with --table. `gnn schema` lists the tables"
            );
            ensure!(
                self.labels.is_some() || (self.id.is_none() && self.time.is_none()),
                "with --database, --id and --time name columns in the file of --labels, which was not given. \
                 Set a table's own key and time in the database's description"
            );
            return Ok(());
        }
        ensure!(!is_link || !self.labels_edges(), "--edge-label is for --task classify or regress");
        ensure!(
            self.label.is_none() || !self.labels_edges(),
            "--label and --edge-label both name what to predict. Give only one of them"
        );
        ensure!(
            is_link || self.labels_edges() || self.time.is_none() || self.until.is_some(),
            "--time alone has no effect when predicting the labels of nodes. \
             Add --until with the date of the last edges that the model may see, or --task link to predict links"
        );
        Ok(())
    }

    /// The same for a model that is to predict.
    pub fn check_model(&self, model: &SavedModel) -> Result<()> {
        if let (true, Encoding::Database(trained)) = (self.is_database(), model.encoding()) {
            let table = trained.table();
            ensure!(
                self.table.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(table)),
                "the model was trained on the table {table:?}, so --table cannot name another one"
            );
            ensure!(self.until.is_none(), "to predict from a database as of a date, use --at in place of --until");
            let mut format = self.format(TableFormat::default());
            format.encoding = None;
            ensure!(
                self.labels.is_none() && format == TableFormat::default(),
                "--labels and the flags that name columns are only for training. Remove them, as the model has its own"
            );
        }
        ensure!(
            model.labels_edges() || !self.labels_edges(),
            "--edge-label needs a model that was trained with --edge-label"
        );
        let is_idle = self.time.is_some() && self.until.is_none() && !model.uses_times();
        ensure!(!is_idle, "the model was trained without times, so --time has no effect unless you add --until");
        Ok(())
    }

    pub fn has_limit(&self) -> bool {
        self.until.is_some()
    }

    /// What the flags say of tables. A model's `saved` format says the rest.
    pub fn format(&self, mut saved: TableFormat) -> TableFormat {
        let given = [&self.id, &self.label, &self.split, &self.source, &self.target, &self.weight, &self.encoding];
        let TableFormat { id, label, split, source, target, weight, encoding, .. } = &mut saved;
        for (name, given) in [id, label, split, source, target, weight, encoding].into_iter().zip(given) {
            *name = given.clone().or(name.take());
        }
        saved.kinds = self.kinds.clone().or(saved.kinds);
        saved.time = self.time.clone().or(saved.time);
        saved.edge_label = self.edge_label.clone().or(saved.edge_label);
        for (names, given) in [(&mut saved.node_header, &self.node_header), (&mut saved.edge_header, &self.edge_header)]
        {
            if !given.is_empty() {
                *names = given.iter().map(|name| name.trim().into()).collect();
            }
        }
        saved.ignore.extend_from_slice(&self.ignore);
        saved.categorical.extend_from_slice(&self.categorical);
        saved.repeats = self.repeats.or(saved.repeats);
        saved
    }

    /// The numbers of the chosen label columns, for data that is not a table. Any other flag for tables is an error.
    pub fn label_columns(&self, found: &Found) -> Result<Vec<usize>> {
        let mut format = self.format(TableFormat::default());
        let chosen = match found {
            Found::Tables(_) | Found::Database { .. } => return Ok(Vec::new()),
            Found::Named { .. } => None,
            _ => format.label.take(),
        };
        let numbers: Result<_, _> =
            chosen.iter().flat_map(|text| text.split(',')).map(|text| text.trim().parse()).collect();
        if format != TableFormat::default() || self.until.is_some() {
            bail!(
                "--kinds, --until, --encoding, --repeats and the flags that name columns are for CSV tables, \
                 but this data has another format"
            );
        }
        numbers.context("this data has no column names, so --label must be a column's number, counted from 1")
    }

    /// A folder may lack its table of nodes if the task is `for_pairs`.
    pub fn find(&self, for_pairs: bool) -> Result<Found> {
        let mut found = self.find_files(for_pairs)?;
        if let Found::Tables(tables) = &mut found {
            (tables.source_nodes, tables.target_nodes) = (self.source_nodes.clone(), self.target_nodes.clone());
            tables.until.clone_from(&self.until);
        }
        Ok(found)
    }

    fn find_files(&self, for_pairs: bool) -> Result<Found> {
        if let Some(path) = &self.database {
            let mut database = Database::new(path, self.table.clone().unwrap_or_default());
            (database.labels, database.until) = (self.labels.clone(), self.until.clone());
            database.format = self.format(TableFormat::default());
            return Ok(Found::Database { files: database.files()?, database: database.into(), at: None });
        }
        if let Some(edges) = &self.edges {
            return Ok(Found::Tables(Tables::new(self.nodes.clone(), edges.clone()).into()));
        }
        let folder = |in_cache| match &self.data_dir {
            Some(folder) => Ok(folder.clone()),
            None => cache_dir().map(|cache| cache.join(in_cache)).context("name a folder with --data-dir"),
        };
        match self.data.as_ref().unwrap_or(&Source::Karate) {
            Source::Karate => Ok(Found::Named { name: "karate", data: karate_club().into(), folder: None }),
            Source::Planetoid(dataset) => {
                let folder = folder("planetoid")?;
                let of_pyg = PLANETOIDS.map(|(_, name)| folder.join(name).join("raw"));
                let present = [&folder].into_iter().chain(&of_pyg).find(|folder| dataset.is_present(folder));
                if present.is_none() {
                    note(format_args!("downloading {} to {}", dataset.name(), folder.display()));
                    dataset.download_missing(&folder)?;
                }
                planetoid(*dataset, present.unwrap_or(&folder))
            }
            Source::Tu(name) => {
                let parent = folder("tu")?;
                if !has_tu(name, &parent) {
                    note(format_args!("downloading {name} to {}", parent.display()));
                }
                Ok(Found::Tu(download_tu(name, &parent)?))
            }
            Source::Path(path) if path.is_dir() => in_folder(path, for_pairs),
            Source::Path(path) => Ok(Found::Npz(path.clone())),
        }
    }
}
