//! The files of a TU data set.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::folder::{tu_names, unwrapped};
use crate::grid::{Grid, Number};
use crate::text::TextFile;

pub(crate) const EDGES: &str = "_A.txt";
pub(crate) const GRAPH_INDICATOR: &str = "_graph_indicator.txt";
pub(super) const GRAPH_LABELS: &str = "_graph_labels.txt";
pub(super) const GRAPH_ATTRIBUTES: &str = "_graph_attributes.txt";
pub(super) const NODE_LABELS: &str = "_node_labels.txt";
pub(super) const NODE_ATTRIBUTES: &str = "_node_attributes.txt";
pub(super) const EDGE_LABELS: &str = "_edge_labels.txt";
pub(super) const EDGE_ATTRIBUTES: &str = "_edge_attributes.txt";

pub(super) const REQUIRED: [&str; 2] = [EDGES, GRAPH_INDICATOR];
pub(super) const OF_GRAPHS: [&str; 2] = [GRAPH_LABELS, GRAPH_ATTRIBUTES];
pub(super) const OF_NODES: [&str; 2] = [NODE_LABELS, NODE_ATTRIBUTES];
pub(super) const OF_EDGES: [&str; 2] = [EDGE_LABELS, EDGE_ATTRIBUTES];

/// One data set's files on disk, each known by the end of its name.
pub(super) struct Files {
    dir: PathBuf,
    pub name: String,
}

impl Files {
    pub fn find(dir: &Path) -> Result<Self, Error> {
        let dir = unwrapped(dir);
        let mut names = tu_names(&dir)?.into_iter();
        let cause = match (names.next(), names.next()) {
            (Some(name), None) => return Ok(Self { dir, name }),
            (Some(first), Some(second)) => format!("it holds both {first} and {second}. Give each a folder"),
            (None, _) => format!("it holds no TU data set (NAME{EDGES})"),
        };
        Err(Error::Folder { path: dir, cause })
    }

    pub fn file_name(&self, suffix: &str) -> String {
        format!("{}{suffix}", self.name)
    }

    pub fn has(&self, suffix: &str) -> bool {
        // A dangling link is an unreadable file rather than an absent one.
        self.path(suffix).symlink_metadata().is_ok()
    }

    pub fn require(&self, suffix: &str, user: &str) -> Result<(), Error> {
        if self.has(suffix) { Ok(()) } else { Err(self.lacks(suffix, user)) }
    }

    pub fn lacks(&self, suffix: &str, user: &str) -> Error {
        let cause = format!("it has no {}, which {user} needs", self.file_name(suffix));
        Error::Folder { path: self.dir.clone(), cause }
    }

    pub fn note_unused(&self, suffix: &str) -> Option<String> {
        self.has(suffix).then(|| format!("{}: this file is not used", self.path(suffix).display()))
    }

    pub fn read<T: Number>(&self, suffix: &str, width: Option<usize>) -> Result<Grid<T>, Error> {
        Grid::new(TextFile::read(self.path(suffix))?, width)
    }

    pub fn path(&self, suffix: &str) -> PathBuf {
        self.dir.join(self.file_name(suffix))
    }
}
