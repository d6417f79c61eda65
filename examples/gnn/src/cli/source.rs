//! Which data set the command line names.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use burn_scatter_data::{FolderKind, NodeDataset, Planetoid, TuDataset, cache_dir, karate_club};

use super::note;

#[derive(Clone)]
pub enum Source {
    Karate,
    Planetoid(Planetoid),
    /// A TU data set, by its name.
    Tu(String),
    Folder(PathBuf),
}

/// A source, once whatever was missing has been downloaded.
#[expect(clippy::large_enum_variant, reason = "there is one for a command")]
pub enum Found {
    Named { name: &'static str, data: NodeDataset },
    Csv(PathBuf),
    Tu(PathBuf),
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let path = Path::new(text);
        Ok(match text.to_lowercase().as_str() {
            // A user's own folder may well be called `cora`.
            _ if FolderKind::of(path).is_ok() || path.join("nodes.csv").exists() => Self::Folder(path.into()),
            "karate" => Self::Karate,
            "cora" => Self::Planetoid(Planetoid::Cora),
            "citeseer" => Self::Planetoid(Planetoid::Citeseer),
            "mutag" | "proteins" => Self::Tu(text.to_uppercase()),
            _ if let Some(name) = text.strip_prefix("tu:") => Self::Tu(name.into()),
            _ if path.is_dir() => Self::Folder(path.into()),
            _ if path.exists() => bail!("this is a file; name the folder that holds it"),
            _ => bail!("expected a folder, or one of karate, cora, citeseer, mutag, proteins and tu:NAME"),
        })
    }
}

impl Source {
    /// `downloads` is where data sets with names are kept, in place of the user's cache.
    pub fn find(&self, downloads: Option<&Path>) -> Result<Found> {
        let folder = |in_cache| match downloads {
            Some(folder) => Ok(folder.to_owned()),
            None => cache_dir().map(|cache| cache.join(in_cache)).context("pass --data-dir"),
        };
        Ok(match self {
            Self::Karate => Found::Named { name: "karate", data: karate_club() },
            Self::Planetoid(dataset) => {
                let folder = folder("planetoid")?;
                if !dataset.is_present(&folder) {
                    note(format_args!("downloading {} to {}", dataset.name(), folder.display()));
                    dataset.download_missing(&folder)?;
                }
                Found::Named { name: dataset.name(), data: dataset.read(&folder)? }
            }
            Self::Tu(name) => {
                let parent = folder("tu")?;
                if !TuDataset::is_present(name, &parent) {
                    note(format_args!("downloading {name} to {}", parent.display()));
                }
                Found::Tu(TuDataset::download_missing(name, &parent)?)
            }
            Self::Folder(path) => match FolderKind::of(path)? {
                FolderKind::Csv => Found::Csv(path.clone()),
                FolderKind::Tu => Found::Tu(path.clone()),
                other => bail!("{} holds {other:?} data, which the trainer does not read", path.display()),
            },
        })
    }
}
