//! Fetches TU data sets by name.

use std::path::{Path, PathBuf};

use super::files::{OF_EDGES, OF_GRAPHS, OF_NODES, REQUIRED};
use crate::Error;
use crate::download::Source;
use crate::folder::unwrapped;

const BASE_URL: &str = "https://www.chrsmrrs.com/graphkerneldatasets/";

/// Whether `parent/name` holds a TU data set's edges and graph indicator. Their contents are not checked.
pub fn has_tu(name: &str, parent: &Path) -> bool {
    let dir = unwrapped(&parent.join(name));
    REQUIRED.iter().all(|suffix| dir.join(format!("{name}{suffix}")).is_file())
}

/// Returns the folder `parent/name` of a TU data set, first fetching it from <https://www.chrsmrrs.com> if need be.
///
/// Letter case matters in `name`. Nothing is fetched if [`has_tu`] finds the data set. The folder is created
/// atomically, and existing files are never replaced. Only the archive's own checksums are verified. The usual proxy
/// environment variables apply.
///
/// # Errors
///
/// [`Error::Name`] if `name` has other characters than letters, digits, `-` and `_`.
/// [`Error::DownloadArchive`] if the archive cannot be fetched within ten minutes, is damaged,
/// exceeds 256 MiB (2 GiB unpacked) or cannot be saved.
pub fn download_tu(name: &str, parent: &Path) -> Result<PathBuf, Error> {
    download(&Source::of_archives(BASE_URL), name, parent)
}

pub(crate) fn download(source: &Source, name: &str, parent: &Path) -> Result<PathBuf, Error> {
    // The name becomes part of a URL and of a path.
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(Error::Name { name: name.into() });
    }
    if has_tu(name, parent) {
        return Ok(parent.join(name));
    }
    let named = |suffixes: &[&str]| Vec::from_iter(suffixes.iter().map(|suffix| format!("{name}{suffix}")));
    let optional = named([OF_NODES, OF_EDGES, OF_GRAPHS].as_flattened());
    source.download_folder(name, &named(&REQUIRED), &optional, parent)?;
    Ok(parent.join(name))
}
