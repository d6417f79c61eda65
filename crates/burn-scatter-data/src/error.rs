//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use burn_scatter_graph::Error as GraphError;

/// A failure to find, fetch or read a data set. The message includes the cause.
#[non_exhaustive]
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be opened or read.
    #[error("cannot read {path}: {cause}")]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the operating system reported.
        cause: io::Error,
    },
    /// A file is damaged, or disagrees with another file of its data set.
    #[error("invalid file {path}: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// One line of a text file is wrong or ambiguous.
    #[error("{path}, line {line}: {cause}")]
    #[non_exhaustive]
    Line {
        /// The file.
        path: PathBuf,
        /// The line number, counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A table of a database is wrong, or does not fit the others.
    #[error("table {table:?}: {cause}")]
    #[non_exhaustive]
    Table {
        /// The name of the table.
        table: String,
        /// What is wrong with it, and in which row.
        cause: String,
    },
    /// A file has a format that this build cannot read.
    #[error("reading {path} needs the cargo feature `{feature}`")]
    #[non_exhaustive]
    Feature {
        /// The file.
        path: PathBuf,
        /// The feature of this crate that reads it.
        feature: &'static str,
    },
    /// A folder holds no data set, or several.
    #[error("cannot use the folder {path}: {cause}")]
    #[non_exhaustive]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What it holds or lacks.
        cause: String,
    },
    /// The name of a TU data set contains characters that are not allowed.
    #[error("{name:?} is not a valid name of a TU data set. Use only letters, digits, `-` and `_`")]
    #[non_exhaustive]
    Name {
        /// The invalid name.
        name: String,
    },
    /// An archive could not be fetched or unpacked.
    #[error("cannot download {url}: {cause}. Fetch it by hand and put its .txt files in {path}")]
    #[non_exhaustive]
    DownloadArchive {
        /// Where the archive comes from.
        url: String,
        /// The folder that its files belong in.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// There are too few folds, or too few labelled items for them.
    #[error(
        "cannot split {items} labelled items into {folds} folds: this needs at least 2 folds, \
         with at least 1 item in each fold and 2 items outside it"
    )]
    #[non_exhaustive]
    Folds {
        /// The number of folds asked for.
        folds: usize,
        /// The number of labelled items.
        items: usize,
    },
    /// A file could not be fetched, verified or saved.
    #[error(
        "cannot download {url}: {cause}. Fetch it by hand and save it as {path}{}",
        likewise(.also_missing)
    )]
    #[non_exhaustive]
    Download {
        /// Where the file comes from.
        url: String,
        /// Where the file belongs.
        path: PathBuf,
        /// What went wrong.
        cause: String,
        /// The names of the other files that are still to be fetched.
        also_missing: Vec<String>,
    },
    /// The user has no cache folder.
    #[error("cannot find the user's cache folder: no home folder is set")]
    NoCacheDir,
    /// An argument is invalid, or does not match another argument.
    #[error("{operation}: {cause}")]
    #[non_exhaustive]
    Argument {
        /// The function that was called.
        operation: &'static str,
        /// What is wrong with its arguments.
        cause: String,
    },
    /// An error that setting or changing an option would fix.
    #[error("{error}. {remedy} the option{} `{}`", if .options.len() == 1 { "" } else { "s" }, .options.join("` and `"))]
    #[non_exhaustive]
    Unsettled {
        /// What is wrong.
        error: Box<Error>,
        /// The start of a sentence of advice, to be followed by the names in `options`. It is separate so that a
        /// program can print the names of its own flags instead.
        remedy: &'static str,
        /// The options to change, as the names of fields of [`Tables`](crate::Tables),
        /// [`TableFormat`](crate::TableFormat), [`ReadOptions`](crate::ReadOptions), [`Database`](crate::Database) or
        /// [`XyzKeys`](crate::XyzKeys).
        options: Vec<&'static str>,
    },
}

impl Error {
    pub(crate) fn table(table: &str, cause: impl Into<String>) -> Self {
        Self::Table { table: table.into(), cause: cause.into() }
    }

    pub(crate) fn or_set(self, remedy: &'static str, options: &[&'static str]) -> Self {
        Self::Unsettled { error: Box::new(self), remedy, options: options.to_vec() }
    }
}

/// [`Error::Argument`], unless the condition `holds`.
pub(crate) fn ensure(operation: &'static str, holds: bool, cause: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Argument { operation, cause: cause() }) }
}

/// For a failure to build a graph or a table from what a file holds.
pub(crate) fn unfit(path: &Path) -> impl Fn(GraphError) -> Error {
    |error| Error::Invalid { path: path.to_owned(), cause: error.cause }
}

/// Refuses a file whose reading needs at least so many bytes, if that is more than the `memory` that it may take.
pub(crate) fn check_memory(path: &Path, needed: u64, memory: Option<u64>) -> Result<(), Error> {
    let Some(memory) = memory.filter(|&memory| needed > memory) else { return Ok(()) };
    let cause = format!("reading it takes more than the {:.2} GB of memory that are allowed", memory as f64 / 1e9);
    let error = Error::Invalid { path: path.to_owned(), cause };
    Err(error.or_set("Use a smaller file, or raise the limit with", &["memory"]))
}

fn likewise(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!(" (also missing: {})", names.join(", ")) }
}

/// Text from a damaged file, made short and printable for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    match text.split_at_checked(LONGEST) {
        Some((start, [_, ..])) => format!("{}...", start.escape_ascii()),
        _ => text.escape_ascii().to_string(),
    }
}

/// Like [`excerpt`] for decoded text: in quotes, and with letters of any script kept.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first `most` of these texts, in quotes.
pub(crate) fn listed<'a>(texts: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut texts = texts.into_iter();
    let mut shown: Vec<_> = texts.by_ref().take(most).map(quoted).collect();
    shown.extend(Some(texts.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")));
    shown.join(", ")
}
