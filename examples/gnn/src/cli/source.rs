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
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// A folder with nodes.csv and edges.csv, or as TU or OGB has it; an .npz file; or karate, cora, citeseer, mutag,
    /// proteins or tu:NAME
    #[arg(long, value_name = "PATH|NAME", conflicts_with_all = ["nodes", "source_nodes", "target_nodes", "edges"])]
    data: Option<Source>,
    /// Where data sets with names are kept, and downloaded to if missing [default: in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// A CSV file of nodes, which may be gzipped
    #[arg(long, value_name = "FILE", requires = "edges")]
    nodes: Option<PathBuf>,
    /// In place of --nodes, a CSV file of the sources alone, which are then another kind than the targets
    #[arg(long, value_name = "FILE", requires = "edges", conflicts_with = "nodes")]
    source_nodes: Option<PathBuf>,
    /// The same for the targets
    #[arg(long, value_name = "FILE", requires = "edges", conflicts_with = "nodes")]
    target_nodes: Option<PathBuf>,
    /// A CSV file of edges, which may be gzipped
    #[arg(long, value_name = "FILE")]
    edges: Option<PathBuf>,
    /// An SQLite file, or a .toml file that describes tables in CSV or Parquet, as `gnn schema` prints it
    #[arg(long, value_name = "FILE", conflicts_with_all = NOT_FOR_DATABASES)]
    database: Option<PathBuf>,
    /// The table of the database whose rows are predicted
    #[arg(long, value_name = "NAME", requires = "database")]
    table: Option<String>,
    /// A file with that table's key, a time, a label and perhaps a split. Without it, --label names a column of the table
    #[arg(long, value_name = "FILE", requires = "database")]
    labels: Option<PathBuf>,
    /// The column of the nodes' ids [default: id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The column of the labels, or several with commas [default: label]; for TU, OGB and .npz, their numbers from 1
    /// [default: all]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The column that says train, val or test [default: split]
    #[arg(long, value_name = "COLUMN")]
    split: Option<String>,
    /// The column of the nodes that edges leave [default: source]
    #[arg(long, value_name = "COLUMN")]
    source: Option<String>,
    /// The column of the nodes that edges enter [default: target]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The column of the edges' weights [default: weight]
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// What the sources and the targets are, such as user,movie, or user,user if they are the same [default: two kinds if
    /// no id is both]
    #[arg(long, value_name = "SOURCE,TARGET", value_parser = kinds)]
    kinds: Option<[String; 2]>,
    /// The column of the edges' times, as dates or numbers. Links and labelled edges are then split by time, and each sees
    /// only its past
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// Drop every edge, or row of a database, that is later than this date or Unix time
    #[arg(long, value_name = "DATE", allow_negative_numbers = true)]
    until: Option<String>,
    /// The column of the edges' labels, to classify or regress in place of the nodes'
    #[arg(long, value_name = "COLUMN")]
    edge_label: Option<String>,
    /// For a file of nodes without a header, the name of each column, such as id,label
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    node_header: Vec<String>,
    /// The same for the edges, such as source,target,weight
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    edge_header: Vec<String>,
    /// Columns to leave out; in a database, COLUMN or TABLE.COLUMN
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns that hold categories, though they look like numbers or names
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categorical: Vec<String>,
    /// The CSV files' encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// How the rows of a repeated edge merge [default: keep, if the model of nodes is chosen for you. Otherwise it
    /// counts once, and they must not differ]
    #[arg(long, value_name = "HOW", value_parser = PossibleValuesParser::new(["sum", "mean", "max", "keep"]).try_map(|name| serde_json::from_value::<Repeats>(name.into())))]
    repeats: Option<Repeats>,
    /// Refuse data or a run that would take more memory than this [default: what the system allows]
    #[arg(long, value_name = "GB", value_parser = gigabytes)]
    memory: Option<u64>,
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
            _ if path.exists() => bail!("this is a file; name the folder that holds it, or use --nodes and --edges"),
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
            ensure!(!is_link, "a database has classes or numbers to predict, and no --task link");
            ensure!(
                self.table.is_some(),
                "name the table whose rows are predicted with --table. `gnn schema` lists the tables"
            );
            ensure!(
                self.labels.is_some() || (self.id.is_none() && self.time.is_none()),
                "--id and --time name columns of the file of --labels. A table's key and time are in its description"
            );
            return Ok(());
        }
        ensure!(!is_link || !self.labels_edges(), "--edge-label is for --task classify or regress");
        ensure!(self.label.is_none() || !self.labels_edges(), "--label and --edge-label both name what to predict");
        ensure!(
            is_link || self.labels_edges() || self.time.is_none() || self.until.is_some(),
            "labels of nodes have no time, so --time alone would change nothing. Add --until with the last date that they may see"
        );
        Ok(())
    }

    /// The same for a model that is to predict.
    pub fn check_model(&self, model: &SavedModel) -> Result<()> {
        if let (true, Encoding::Database(trained)) = (self.is_database(), model.encoding()) {
            let table = trained.table();
            ensure!(
                self.table.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(table)),
                "the model predicts the rows of {table:?}, and no other --table"
            );
            ensure!(self.until.is_none(), "a database is scored as of a date with --at, and not with --until");
            let mut format = self.format(TableFormat::default());
            format.encoding = None;
            ensure!(
                self.labels.is_none() && format == TableFormat::default(),
                "the model knows its labels and columns, so --labels and the flags that name columns are for training"
            );
        }
        ensure!(model.labels_edges() || !self.labels_edges(), "--edge-label is for a model of labels on edges");
        let is_idle = self.time.is_some() && self.until.is_none() && !model.uses_times();
        ensure!(!is_idle, "the model was trained without times, so --time only names the column for --until");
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

    /// For data that is no table: the numbers of its columns of labels, if any are chosen. Any other flag for tables is an error.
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
                "the flags that name columns, --kinds, --until, --encoding and --repeats are for CSV tables, and this data is none"
            );
        }
        numbers.context("this data has no header, so --label takes a column's number, from 1")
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
            None => cache_dir().map(|cache| cache.join(in_cache)).context("pass --data-dir"),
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
