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

mod dataset;
mod download;
mod error;
mod karate;
mod pickle;
mod planetoid;
mod sparse;

pub use dataset::NodeDataset;
pub use download::cache_dir;
pub use error::Error;
pub use karate::karate_club;
pub use planetoid::Planetoid;
pub use sparse::SparseMatrix;

/// The most that is read from one file or response. The largest published file has 0.6 MB.
const MAX_FILE_BYTES: u64 = 16 << 20;
