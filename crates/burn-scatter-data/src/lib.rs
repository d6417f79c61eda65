//! Readers for graph data sets, with no tensor library attached.
//!
//! Every reader of graphs returns a [`Dataset`]: a [`Graph`] with its features, and the labels and splits that go with it.
//! [`karate_club`] is built in. [`Planetoid`] downloads and reads Cora and Citeseer:
//!
//! ```no_run
//! use burn_scatter_data::{Planetoid, Table, cache_dir};
//!
//! let dir = cache_dir()?.join("planetoid");
//! Planetoid::Cora.download_missing(&dir)?;
//! let cora = Planetoid::Cora.read(&dir)?;
//! let graph = cora.graph.map_features(Table::normalize_rows)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Tables`] reads your own CSV files, and [`Database`] a relational database.
//! [`Dataset::read_tu`], [`Dataset::read_ogb`] and `Dataset::read_npz` read the
//! formats of common benchmarks. [`FolderKind`] tells what a folder holds, and [`Split`] draws stratified splits and
//! folds. For link prediction there are [`Split::edges`], [`KnownEdges`], [`auc`], [`average_precision`] and
//! [`Ranking`].
//!
//! Molecules and crystals have positions in place of edges, so [`read_xyz`] returns them as [`Frame`]s.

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

/// The most that is read from one Planetoid file or response. The largest has 0.6 MB.
const MAX_FILE_BYTES: u64 = 16 << 20;
