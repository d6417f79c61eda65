//! Graph data sets as plain vectors, with no tensor library attached.
//!
//! [`karate_club`] is built in. [`Planetoid`] downloads and reads Cora and Citeseer:
//!
//! ```no_run
//! use burn_scatter_data::{Planetoid, cache_dir};
//!
//! let dir = cache_dir()?.join("planetoid");
//! Planetoid::Cora.download_missing(&dir)?;
//! let mut cora = Planetoid::Cora.read(&dir)?;
//! cora.features.normalize_rows();
//! # Ok::<(), burn_scatter_data::Error>(())
//! ```
//!
//! [`CsvDataset`] reads a user's own graph from two CSV files, and [`TuDataset`] a collection of
//! graphs in the TU format. [`FolderKind`] tells which of the two a folder holds, and [`Split`]
//! draws stratified splits and folds. For link prediction there are [`Split::edges`], [`KnownEdges`] and [`auc`].

mod csv_folder;
mod dataset;
mod download;
mod edge_list;
mod error;
mod folder;
mod karate;
mod links;
mod pickle;
mod planetoid;
mod sparse;
mod split;
mod table;
mod text;
mod tu;

pub use csv_folder::{CsvDataset, CsvEncoding};
pub use dataset::NodeDataset;
pub use download::cache_dir;
pub use edge_list::Direction;
pub use error::Error;
pub use folder::FolderKind;
pub use karate::karate_club;
pub use links::{KnownEdges, auc};
pub use planetoid::Planetoid;
pub use sparse::SparseMatrix;
pub use split::Split;
pub use tu::{TuDataset, TuEdgeEncoding, TuEncoding};

/// The most that is read from one Planetoid file or response. The largest has 0.6 MB.
const MAX_FILE_BYTES: u64 = 16 << 20;
