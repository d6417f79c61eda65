//! The Planetoid citation graphs.

mod assemble;
mod files;
mod graph;
mod labels;
mod test_index;
#[cfg(test)]
mod tests;

use std::path::Path;

use crate::download::{RemoteFile, Source};
use crate::{Error, NodeDataset};
use files::{Folder, Part};

const BASE_URL: &str = "https://github.com/kimiyoung/planetoid/raw/master/data/";
const VALIDATION_NODES: usize = 500;

/// A citation graph (Sen et al. 2008) with the public split of Yang, Cohen and Salakhutdinov 2016.
///
/// Nodes are papers, features are bags of words and classes are topics. Twenty nodes per class
/// train, 500 validate and 1,000 test.
///
/// A data set is eight files, `ind.NAME.{x,y,allx,ally,tx,ty,graph,test.index}`. Their names
/// differ between data sets, so one folder can hold them all.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Planetoid {
    /// 2,708 nodes, 10,556 directed edges, 1,433 features and 7 classes.
    Cora,
    /// 3,327 nodes, 9,104 directed edges, 3,703 features and 6 classes.
    ///
    /// The files describe 15 of the nodes by their edges only. These get a zero row and no label,
    /// where PyTorch Geometric gives them class 0, and are in no split.
    Citeseer,
}

impl Planetoid {
    /// The name as the files spell it: `cora` or `citeseer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cora => "cora",
            Self::Citeseer => "citeseer",
        }
    }

    /// Whether `dir` holds all eight files. Their contents are not checked.
    pub fn is_present(self, dir: &Path) -> bool {
        let folder = Folder { dataset: self, dir };
        Part::ALL.into_iter().all(|part| folder.path(part).is_file())
    }

    /// Reads the files in `dir` as PyTorch Geometric does, but leaves unlabelled nodes unlabelled.
    ///
    /// Repeated edges and self-loops are dropped, and features are returned as stored. The
    /// pickles are read as data: nothing in them is executed.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if a file is missing or unreadable. [`Error::Invalid`] if one is malformed,
    /// exceeds 16 MiB or disagrees with another. Checksums are not compared, so an edit that
    /// leaves the files consistent is read as it stands.
    pub fn read(self, dir: &Path) -> Result<NodeDataset, Error> {
        assemble::read(Folder { dataset: self, dir }, VALIDATION_NODES)
    }

    /// Fetches the files that `dir` lacks from <https://github.com/kimiyoung/planetoid>.
    ///
    /// The folder is created if need be. A file appears only when it is complete and its SHA-256
    /// matches, and never replaces one that is there. The usual proxy variables apply.
    ///
    /// # Errors
    ///
    /// [`Error::Download`] for the first file that cannot be fetched within two minutes, verified
    /// or saved. The files before it are kept.
    pub fn download_missing(self, dir: &Path) -> Result<(), Error> {
        let files = Part::ALL.map(|part| RemoteFile { name: part.file_name(self), sha256: part.sha256(self) });
        Source::new(BASE_URL).download_missing(&files, dir)
    }
}
