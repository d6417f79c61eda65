//! The files of a TU data set.

use std::path::{Path, PathBuf};

use crate::Error;
pub(super) use crate::folder::{TU_EDGES as EDGES, TU_GRAPH_INDICATOR as GRAPH_INDICATOR};
use crate::folder::{tu_names, unwrapped};
use crate::number_files::{FeatureGrids, Grid, Number};

pub(super) const GRAPH_LABELS: &str = "_graph_labels.txt";

pub(super) const REQUIRED: [&str; 2] = [EDGES, GRAPH_INDICATOR];
pub(super) const OF_GRAPHS: [&str; 2] = [GRAPH_LABELS, "_graph_attributes.txt"];
pub(super) const OF_NODES: [&str; 2] = ["_node_labels.txt", "_node_attributes.txt"];
pub(super) const OF_EDGES: [&str; 2] = ["_edge_labels.txt", "_edge_attributes.txt"];

/// One data set's files on disk, each known by the end of its name.
pub(super) struct Files {
    dir: PathBuf,
    pub name: String,
    /// What reading one of them may take.
    memory: Option<u64>,
}

impl Files {
    pub fn find(dir: &Path, memory: Option<u64>) -> Result<Self, Error> {
        let dir = unwrapped(dir);
        let mut names = tu_names(&dir)?.into_iter();
        let cause = match (names.next(), names.next()) {
            (Some(name), None) => return Ok(Self { dir, name, memory }),
            (Some(first), Some(second)) => format!("it holds both {first} and {second}. Put each in its own folder"),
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

    pub fn lacks(&self, suffix: &str, user: &str) -> Error {
        let cause = format!("it has no {}, which {user} needs", self.file_name(suffix));
        Error::Folder { path: self.dir.clone(), cause }
    }

    pub fn note_unused(&self, suffix: &str) -> Option<String> {
        self.has(suffix).then(|| format!("{}: this file is not used", self.path(suffix).display()))
    }

    pub fn read<T: Number>(&self, suffix: &str, width: Option<usize>) -> Result<Grid<T>, Error> {
        Grid::read(self.path(suffix), width, self.memory)
    }

    /// `listed` has the number of items, what they are called, and the file that lists them. `trained` has the columns
    /// of attributes and of labels that a model needs. Without it, what is there is read.
    pub fn features(
        &self,
        [labels, attributes]: [&str; 2],
        listed: (usize, &str, &str),
        trained: Option<[usize; 2]>,
        notes: &mut Vec<String>,
    ) -> Result<FeatureGrids, Error> {
        Ok(FeatureGrids {
            attributes: self.read_if_needed(attributes, listed, trained.map(|widths| widths[0]), notes)?,
            labels: self.read_if_needed(labels, listed, trained.map(|widths| widths[1]), notes)?,
        })
    }

    fn read_if_needed<T: Number>(
        &self,
        suffix: &str,
        (items, noun, list): (usize, &str, &str),
        trained_width: Option<usize>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Grid<T>>, Error> {
        match (trained_width, self.has(suffix)) {
            (None, false) | (Some(0), _) => {
                notes.extend(self.note_unused(suffix));
                Ok(None)
            }
            (Some(_), false) => Err(self.lacks(suffix, "the model")),
            (_, true) => self.read(suffix, trained_width)?.of_length(items, noun, &self.file_name(list)).map(Some),
        }
    }

    pub fn path(&self, suffix: &str) -> PathBuf {
        self.dir.join(self.file_name(suffix))
    }
}
