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
//! A [`Dataset`] holds one graph or many, with edge features, and with classes or numbers as labels. It comes from a
//! user's own [`Tables`], or from a TU folder, an OGB folder or an `.npz` file. [`CsvDataset`] and [`TuDataset`] are
//! the plain readers for classification. [`FolderKind`] tells what a folder holds, and [`Split`] draws stratified
//! splits and folds. For link prediction there are [`Split::edges`], [`KnownEdges`] and [`auc`].

mod dataset;
mod download;
mod edge_list;
mod error;
mod folder;
mod grid;
mod karate;
mod labels;
mod links;
mod matrix;
#[cfg(feature = "npz")]
mod npz;
mod ogb;
mod pickle;
mod planetoid;
mod sparse;
mod split;
mod table;
mod tabular;
mod text;
mod tu;

pub use dataset::{Dataset, NodeDataset, ReadOptions};
pub use download::cache_dir;
pub use edge_list::{Direction, Repeats};
pub use error::Error;
pub use folder::FolderKind;
pub use karate::karate_club;
pub use labels::{LabelKind, Labels};
pub use links::{KnownEdges, auc};
pub use matrix::{DenseMatrix, Matrix};
pub use planetoid::Planetoid;
pub use sparse::SparseMatrix;
pub use split::Split;
pub use tabular::{CsvDataset, CsvEncoding, TableDataset, TableEncoding, TableFormat, Tables};
pub use tu::{TuDataset, TuEdgeEncoding, TuEncoding};

/// The most that is read from one Planetoid file or response. The largest has 0.6 MB.
const MAX_FILE_BYTES: u64 = 16 << 20;
