//! Zip archives that become a folder.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::time::Duration;

use zip::ZipArchive;

use super::Source;
use crate::Error;

const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_ARCHIVE_BYTES: u64 = 256 << 20;
/// Bounds the unpacked size, as a multiple of the largest archive.
const MAX_EXPANSION: u64 = 8;

impl<'a> Source<'a> {
    pub fn of_archives(base_url: &'a str) -> Self {
        Self { timeout: TIMEOUT, max_bytes: MAX_ARCHIVE_BYTES, ..Self::new(base_url) }
    }

    /// Makes `parent/name` appear, whole or not at all, with the named files of `name.zip`.
    pub fn download_folder(
        &self,
        name: &str,
        required: &[String],
        optional: &[String],
        parent: &Path,
    ) -> Result<(), Error> {
        let url = format!("{}{name}.zip", self.base_url);
        let path = parent.join(name);
        let missing_from = |dir: &Path| required.iter().find(|file| !dir.join(file).is_file());
        let download = || {
            if fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_some()) {
                return missing_from(&path).map_or(Ok(()), |file| Err(format!("the folder exists but lacks {file}")));
            }
            let bytes = self.fetch(&self.agent(), &url)?;
            let unsaved = |error: io::Error| format!("it cannot be saved: {error}");
            fs::create_dir_all(parent).map_err(unsaved)?;
            let temporary = tempfile::tempdir_in(parent).map_err(unsaved)?;
            let staged = temporary.path().join(name);
            unpack(&bytes, &[required, optional].concat(), &staged, self.max_bytes * MAX_EXPANSION)
                .map_err(|error| format!("it cannot be unpacked: {error}"))?;
            if let Some(file) = missing_from(&staged) {
                return Err(format!("it holds no {file}"));
            }
            match fs::rename(&staged, &path) {
                // Another process got there first.
                Err(_) if missing_from(&path).is_none() => Ok(()),
                outcome => outcome.map_err(unsaved),
            }
        };
        download().map_err(|cause| Error::DownloadArchive { url, path, cause })
    }
}

/// Files are written under the names in `wanted`, so no path from the archive reaches the disk.
fn unpack(bytes: &[u8], wanted: &[String], dir: &Path, max_bytes: u64) -> io::Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    fs::create_dir(dir)?;
    let mut written = 0;
    for index in 0..archive.len() {
        let base_name = archive.name_for_index(index).and_then(|path| path.rsplit(['/', '\\']).next());
        let Some(name) = wanted.iter().find(|name| Some(name.as_str()) == base_name) else { continue };
        let path = dir.join(name);
        if path.exists() {
            return Err(io::Error::other(format!("it holds {name} twice")));
        }
        let mut file = File::create_new(path)?;
        // The sizes that an archive declares may be false.
        written += io::copy(&mut archive.by_index(index)?.take(max_bytes - written + 1), &mut file)?;
        if written > max_bytes {
            return Err(io::Error::other(format!("its files exceed the limit of {max_bytes} bytes")));
        }
        file.sync_all()?;
    }
    Ok(())
}
