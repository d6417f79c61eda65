//! A data set whose files are there.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use burn_scatter_data::{Database, Dataset, FolderKind, Planetoid, Tables};

/// With the folder that PyTorch Geometric keeps each in.
pub const PLANETOIDS: [(Planetoid, &str); 2] = [(Planetoid::Cora, "Cora"), (Planetoid::Citeseer, "CiteSeer")];

/// A source, once whatever was missing has been downloaded.
pub enum Found {
    Named {
        name: &'static str,
        data: Box<Dataset>,
        folder: Option<PathBuf>,
    },
    Tables(Box<Tables<'static>>),
    /// `at` is the time that a model scores it as of.
    Database {
        database: Box<Database<'static>>,
        files: Vec<PathBuf>,
        at: Option<String>,
    },
    Tu(PathBuf),
    Ogb(PathBuf),
    Npz(PathBuf),
}

impl Found {
    /// The files that belong to it. A folder may hold others too, such as a model of an earlier run.
    pub fn files(&self) -> Vec<PathBuf> {
        let named = |folder: &Path, is_input: fn(&str) -> bool| {
            let files = within(folder).chain(within(&folder.join("raw")));
            files.filter(|path| is_input(&path.file_name().unwrap_or_default().to_string_lossy())).collect::<Vec<_>>()
        };
        match self {
            Self::Named { folder, .. } => {
                folder.iter().flat_map(|folder| named(folder, |name| name.starts_with("ind."))).collect()
            }
            Self::Tables(tables) => {
                let nodes = [&tables.nodes, &tables.source_nodes, &tables.target_nodes].into_iter().flatten();
                nodes.chain([&tables.edges]).cloned().collect()
            }
            Self::Tu(folder) => named(folder, |name| name.contains('_') && name.ends_with(".txt")),
            Self::Ogb(folder) => {
                let splits = ["split", "../split"].into_iter().flat_map(|name| within(&folder.join(name)));
                [named(folder, |name| name.ends_with(".csv.gz")), splits.flat_map(|split| within(&split)).collect()]
                    .concat()
            }
            Self::Database { files, .. } => files.clone(),
            Self::Npz(file) => vec![file.clone()],
        }
    }
}

fn within(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn planetoid(dataset: Planetoid, folder: &Path) -> Result<Found> {
    Ok(Found::Named { name: dataset.name(), data: dataset.read(folder)?.into(), folder: Some(folder.into()) })
}

pub fn in_folder(path: &Path, for_pairs: bool) -> Result<Found> {
    match FolderKind::of(path) {
        Ok(FolderKind::Csv) => {
            let mut tables = Tables::in_folder(path);
            tables.nodes.take_if(|nodes| for_pairs && nodes.symlink_metadata().is_err());
            Ok(Found::Tables(tables.into()))
        }
        Ok(FolderKind::Tu) => Ok(Found::Tu(path.into())),
        Ok(FolderKind::Ogb) => Ok(Found::Ogb(path.into())),
        Ok(other) => bail!("{} contains {other:?} data, which the trainer does not read", path.display()),
        // PyTorch Geometric keeps these in `NAME/raw`.
        Err(error) => {
            let raw = path.join("raw");
            let npz = raw.join(path.canonicalize()?.file_name().unwrap_or_default()).with_extension("npz");
            match PLANETOIDS.into_iter().find(|(dataset, _)| dataset.is_present(&raw)) {
                Some((dataset, _)) => planetoid(dataset, &raw),
                None if npz.is_file() => Ok(Found::Npz(npz)),
                None => Err(error.into()),
            }
        }
    }
}
