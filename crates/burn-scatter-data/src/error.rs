//! What can go wrong.

use std::io;
use std::path::PathBuf;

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
}

fn likewise(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!(" (likewise {})", names.join(", ")) }
}

/// Text from a damaged file, made short and printable for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    match text.split_at_checked(LONGEST) {
        Some((start, [_, ..])) => format!("{}...", start.escape_ascii()),
        _ => text.escape_ascii().to_string(),
    }
}
