//! What a folder holds, judged by the names of its files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::csv_folder::{EDGES_FILE, NODES_FILE};
use crate::{Error, tu};

/// The format of the data set in a folder.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FolderKind {
    /// `nodes.csv` and `edges.csv`, for [`CsvDataset`](crate::CsvDataset).
    Csv,
    /// `NAME_A.txt` and its companions, for [`TuDataset`](crate::TuDataset).
    Tu,
}

impl FolderKind {
    /// Looks at the names in `dir`. One file of a format is enough: its reader names any that are missing.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if `dir` cannot be listed, and [`Error::Folder`] if it holds neither format or both.
    pub fn of(dir: &Path) -> Result<Self, Error> {
        let has_csv = [NODES_FILE, EDGES_FILE].iter().any(|name| dir.join(name).exists());
        let cause = match (has_csv, tu_names(dir)?.first()) {
            (true, None) => return Ok(Self::Csv),
            (false, Some(_)) => return Ok(Self::Tu),
            (true, Some(name)) => format!("it holds both CSV files and the TU data set {name}. Give each a folder"),
            (false, None) => format!("it holds neither {NODES_FILE} and {EDGES_FILE} nor a TU data set (NAME_A.txt)"),
        };
        Err(Error::Folder { path: dir.to_owned(), cause })
    }
}

/// The names of the TU data sets that have files in `dir`.
pub(crate) fn tu_names(dir: &Path) -> Result<BTreeSet<String>, Error> {
    let unreadable = |cause| Error::Read { path: dir.to_owned(), cause };
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(dir).map_err(unreadable)? {
        let file = entry.map_err(unreadable)?.file_name();
        // macOS leaves a hidden `._FILE` beside each file that it copies.
        let Some(file) = file.to_str().filter(|file| !file.starts_with('.')) else { continue };
        names.extend([tu::EDGES, tu::GRAPH_INDICATOR].iter().find_map(|end| file.strip_suffix(end)).map(String::from));
    }
    Ok(names)
}
