//! Files that are replaced whole or not at all.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{fs, path};

use anyhow::{Context, Result, bail};
use tempfile::{Builder, NamedTempFile};

/// A place that could be written to when it was checked.
#[derive(PartialEq)]
pub struct Output(PathBuf);

impl Output {
    /// Tries the folder now, so that a mistake does not cost a whole training.
    pub fn check(path: &Path) -> Result<Self> {
        let check = || {
            let output = Self(resolve(path)?);
            output.draft()?;
            anyhow::Ok(output)
        };
        check().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Without links.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Replaces the file.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || {
            let mut draft = self.draft()?;
            if let Ok(earlier) = fs::metadata(&self.0) {
                draft.as_file().set_permissions(earlier.permissions())?;
            }
            draft.as_file_mut().write_all(bytes)?;
            // A full disk may only show here, and a crash must not leave the name on unwritten data.
            draft.as_file().sync_all()?;
            draft.persist(&self.0)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.0.display()))
    }

    /// Beside the target, since only a rename within one file system is atomic.
    fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.0.parent().context("it has no folder")?;
        Ok(Builder::new().prefix(".gnn-").make_in(folder, |path| fs::File::create_new(path))?)
    }
}

/// Follows links, so that the file is replaced and not a link to it.
fn resolve(path: &Path) -> Result<PathBuf> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(path.canonicalize()?),
        Ok(_) => bail!("it is not a plain file"),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            let absolute = path::absolute(path)?;
            let (Some(folder), Some(name)) = (absolute.parent(), absolute.file_name()) else {
                bail!("the path has no file name");
            };
            Ok(folder.canonicalize().context("its folder is missing")?.join(name))
        }
        Err(cause) => Err(cause.into()),
    }
}
