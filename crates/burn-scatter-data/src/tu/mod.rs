//! Collections of graphs in the TU format.

mod download;
mod files;
mod graphs;
mod read;

#[cfg(test)]
pub(crate) use download::download;
pub use download::{download_tu, has_tu};
