//! The files of a TU data set: their names, and the grids of numbers in them.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::error::quoted;
use crate::folder::tu_names;
use crate::text::TextFile;

pub(crate) const EDGES: &str = "_A.txt";
pub(crate) const GRAPH_INDICATOR: &str = "_graph_indicator.txt";
pub(super) const GRAPH_LABELS: &str = "_graph_labels.txt";
pub(super) const NODE_LABELS: &str = "_node_labels.txt";
pub(super) const NODE_ATTRIBUTES: &str = "_node_attributes.txt";
pub(super) const EDGE_LABELS: &str = "_edge_labels.txt";
pub(super) const EDGE_ATTRIBUTES: &str = "_edge_attributes.txt";

pub(super) const REQUIRED: [&str; 2] = [EDGES, GRAPH_INDICATOR];
pub(super) const OPTIONAL: [&str; 3] = [GRAPH_LABELS, NODE_LABELS, NODE_ATTRIBUTES];
pub(super) const OF_EDGES: [&str; 2] = [EDGE_LABELS, EDGE_ATTRIBUTES];
pub(super) const UNUSED: [&str; 1] = ["_graph_attributes.txt"];

/// One data set's files on disk, each known by the end of its name.
pub(super) struct Files<'a> {
    dir: &'a Path,
    pub name: String,
}

impl<'a> Files<'a> {
    pub fn find(dir: &'a Path) -> Result<Self, Error> {
        let mut names = tu_names(dir)?.into_iter();
        let cause = match (names.next(), names.next()) {
            (Some(name), None) => return Ok(Self { dir, name }),
            (Some(first), Some(second)) => format!("it holds both {first} and {second}. Give each a folder"),
            (None, _) => format!("it holds no TU data set (NAME{EDGES})"),
        };
        Err(Error::Folder { path: dir.to_owned(), cause })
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
        Error::Folder { path: self.dir.to_owned(), cause }
    }

    pub fn note_unused(&self, suffix: &str) -> Option<String> {
        self.has(suffix).then(|| format!("{}: this file is not used", self.path(suffix).display()))
    }

    /// Every line must have `width` numbers or, without one, as many as the first.
    pub fn read<T: Number>(&self, suffix: &str, mut width: Option<usize>) -> Result<Grid<T>, Error> {
        let file = TextFile::read(self.path(suffix))?;
        let (mut values, mut lines) = (Vec::new(), Vec::new());
        for (line, text) in file.filled_lines() {
            let start = values.len();
            for cell in cells(text) {
                let wrong = || file.error(line, format!("{} is not {}", quoted(cell), T::KIND));
                values.push(T::parse(cell).ok_or_else(wrong)?);
            }
            let found = values.len() - start;
            if found == 0 {
                continue;
            }
            let expected = *width.get_or_insert(found);
            if found != expected {
                return Err(file.error(line, format!("the number of values is {found}, but should be {expected}")));
            }
            lines.push(line);
        }
        Ok(Grid { file, width: width.unwrap_or(1), values, lines })
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.dir.join(self.file_name(suffix))
    }
}

/// The format has commas between values. NumPy writes spaces, and spreadsheets add semicolons,
/// quotes and empty cells at the end.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let separator = [';', ',', '\t'].into_iter().find(|&separator| line.contains(separator));
    let line = line.trim_end_matches([';', '\t', ',', ' ']);
    let cells = line.split_terminator(separator.unwrap_or(' '));
    cells.filter(move |cell| separator.is_some() || !cell.is_empty()).map(|cell| cell.trim().trim_matches('"').trim())
}

pub(super) struct Grid<T> {
    pub file: TextFile,
    /// At least 1.
    pub width: usize,
    /// Row by row.
    pub values: Vec<T>,
    /// The line of each row.
    pub lines: Vec<usize>,
}

impl<T> Grid<T> {
    pub fn row(&self, at: usize) -> &[T] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl Iterator<Item = (usize, &[T])> {
        self.lines.iter().copied().zip(self.values.chunks_exact(self.width))
    }
}

pub(super) trait Number: Sized {
    const KIND: &str;

    fn parse(cell: &str) -> Option<Self>;
}

impl Number for i64 {
    const KIND: &str = "a whole number";

    fn parse(cell: &str) -> Option<Self> {
        // NumPy saves 1 as `1.000000000000000000e+00`. An `f64` holds 15 digits exactly.
        let from_float = || cell.parse::<f64>().ok().filter(|value| value.fract() == 0.0 && value.abs() < 1e15);
        cell.parse().ok().or_else(|| from_float().map(|value| value as i64))
    }
}

impl Number for f32 {
    const KIND: &str = "a finite 32-bit number";

    fn parse(cell: &str) -> Option<Self> {
        cell.parse().ok().filter(|value: &f32| value.is_finite())
    }
}
