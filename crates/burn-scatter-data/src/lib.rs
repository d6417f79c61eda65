//! Readers for graph data: your own CSV tables, relational databases, published data sets and molecules.
//!
//! Depend on this crate to load a graph from files, to split labels into training and test sets, or to evaluate link
//! prediction. It does not depend on Burn. Every graph reader returns a [`Dataset`], which contains a [`Graph`] with
//! its features, labels and splits.
//!
//! ```
//! use burn_scatter_data::{Split, karate_club};
//!
//! // This small data set is built in.
//! let club = karate_club();
//! assert_eq!((club.graph.num_nodes(), club.graph.num_edges()), (34, 156));
//! assert_eq!(club.labels.class_names(), ["0", "1"]);
//!
//! // Hold out a fifth of each class for validation, and another fifth for testing.
//! let split = Split::stratified(&club.labels.strata(), 0);
//! assert_eq!((split.train.len(), split.validation.len(), split.test.len()), (22, 6, 6));
//! ```
//!
//! # Where to start
//!
//! | Task | Items |
//! |---|---|
//! | read your own CSV files | [`Tables`] |
//! | read a relational database | [`Database`] |
//! | read a benchmark | [`Planetoid`], [`Dataset::read_tu`], [`Dataset::read_ogb`], `Dataset::read_npz` |
//! | detect the format of a folder | [`FolderKind`] |
//! | read molecules and crystals, as atoms with positions | [`read_xyz`] |
//! | draw stratified splits and folds | [`Split`] |
//! | evaluate link prediction | [`Split::edges`], [`KnownEdges`], [`auc`], [`average_precision`], [`Ranking`] |
//!
//! The file formats are described in the repository's `docs/data.md`, `docs/datasets.md` and `docs/databases.md`.
//!
//! # Cargo features
//!
//! All are off by default.
//!
//! - `npz` adds `Dataset::read_npz`, which reads NumPy archives.
//! - `parquet` lets a [`Database`] have tables in Parquet files.
//! - `sqlite` lets a [`Database`] be an SQLite file.

mod csv;
mod database;
mod dataset;
mod download;
mod edge_list;
mod error;
mod folder;
mod foreign;
mod karate;
mod labels;
mod links;
#[cfg(feature = "npz")]
mod npz;
mod number_files;
mod ogb;
mod origin;
mod pickle;
mod planetoid;
mod ranking;
mod split;
mod tables;
mod text;
mod tu;
mod xyz;

pub use burn_scatter_graph::{EdgeSet, Graph, NodeSet, SparseRows, Table};
pub use csv::defused;
pub use database::{Database, DatabaseDataset, DatabaseEncoding, suggest_description};
pub use dataset::{Dataset, DateColumn, ReadOptions, RowExamples};
pub use download::cache_dir;
pub use edge_list::{Direction, Repeats};
pub use error::Error;
pub use folder::FolderKind;
pub use foreign::foreign_format;
pub use karate::karate_club;
pub use labels::{LabelKind, Labels};
pub use links::{KnownEdges, auc};
pub use number_files::{TuEdgeEncoding, TuEncoding};
pub use planetoid::Planetoid;
pub use ranking::{Ranking, average_precision};
pub use split::Split;
pub use tables::{TableDataset, TableEncoding, TableFormat, Tables};
pub use tu::{download_tu, has_tu};
pub use xyz::{Frame, ReferenceEnergies, XyzKeys, element_symbol, read_xyz};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/data.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/datasets.md")]
struct DatasetsManual;

/// The most that is read from one Planetoid file or response. The largest has 0.6 MB.
const MAX_FILE_BYTES: u64 = 16 << 20;
