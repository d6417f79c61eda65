//! What a folder holds, judged by the names of its files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) const CSV_NODES: &str = "nodes.csv";
pub(crate) const CSV_EDGES: &str = "edges.csv";
pub(crate) const TU_EDGES: &str = "_A.txt";
pub(crate) const TU_GRAPH_INDICATOR: &str = "_graph_indicator.txt";
pub(crate) const OGB_EDGES: &str = "edge.csv.gz";

/// The format of the data set in a folder.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FolderKind {
    /// `nodes.csv` and `edges.csv`, for [`Tables::in_folder`](crate::Tables::in_folder).
    Csv,
    /// `NAME_A.txt` and its companions, for [`Dataset::read_tu`](crate::Dataset::read_tu).
    Tu,
    /// `raw/edge.csv.gz` and its companions, for [`Dataset::read_ogb`](crate::Dataset::read_ogb).
    Ogb,
}

impl FolderKind {
    /// Detects the format from the file names in `dir` and in `dir/raw`. One file of a format is enough, because the
    /// format's reader reports any missing files.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if `dir` cannot be listed, and [`Error::Folder`] if it contains no known format, or two.
    pub fn of(dir: &Path) -> Result<Self, Error> {
        let has_csv = [CSV_NODES, CSV_EDGES].iter().any(|name| plain_or_gzipped(dir, name).exists());
        let raw = if has_csv { dir.to_owned() } else { unwrapped(dir) };
        let cause = match (has_csv, tu_names(&raw)?.first()) {
            (true, None) => return Ok(Self::Csv),
            (false, Some(_)) => return Ok(Self::Tu),
            (true, Some(name)) => {
                format!("it holds both CSV files and the TU data set {name}. Put each in its own folder")
            }
            (false, None) if raw.join(OGB_EDGES).exists() => return Ok(Self::Ogb),
            (false, None) => format!(
                "it holds neither {CSV_NODES} and {CSV_EDGES} nor a TU data set (NAME_A.txt) nor OGB's raw/{OGB_EDGES}"
            ),
        };
        Err(Error::Folder { path: dir.to_owned(), cause })
    }
}

pub(crate) fn plain_or_gzipped(dir: &Path, name: &str) -> PathBuf {
    let (plain, gzipped) = (dir.join(name), dir.join(format!("{name}.gz")));
    if !plain.exists() && gzipped.exists() { gzipped } else { plain }
}

/// The folder `raw`, where PyTorch Geometric and OGB keep a data set's files, unless `dir` has a TU set of its own.
pub(crate) fn unwrapped(dir: &Path) -> PathBuf {
    let raw = dir.join("raw");
    if raw.is_dir() && tu_names(dir).is_ok_and(|names| names.is_empty()) { raw } else { dir.to_owned() }
}

/// The names of the TU data sets that have files in `dir`.
pub(crate) fn tu_names(dir: &Path) -> Result<BTreeSet<String>, Error> {
    let unreadable = |cause| Error::Read { path: dir.to_owned(), cause };
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(dir).map_err(unreadable)? {
        let file = entry.map_err(unreadable)?.file_name();
        // macOS leaves a hidden `._FILE` beside each file that it copies.
        let Some(file) = file.to_str().filter(|file| !file.starts_with('.')) else { continue };
        names.extend([TU_EDGES, TU_GRAPH_INDICATOR].iter().find_map(|end| file.strip_suffix(end)).map(String::from));
    }
    Ok(names)
}
