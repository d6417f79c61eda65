//! The eight files of a data set: their names, their checksums and their bytes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::download::{RemoteFile, Source};
use crate::{Error, MAX_FILE_BYTES, Planetoid};

const BASE_URL: &str = "https://github.com/kimiyoung/planetoid/raw/master/data/";

impl Planetoid {
    /// Whether `dir` holds all eight files. Their contents are not checked.
    pub fn is_present(self, dir: &Path) -> bool {
        let folder = Folder { dataset: self, dir };
        Part::ALL.into_iter().all(|part| folder.path(part).is_file())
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

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// The features of the training nodes, which are also the first rows of `AllX`.
    X,
    /// The one-hot labels for `X`.
    Y,
    /// The features of the nodes that come before the test nodes.
    AllX,
    /// The one-hot labels for `AllX`.
    AllY,
    /// The features of the test nodes, in the order of `TestIndex`.
    Tx,
    /// The one-hot labels for `Tx`.
    Ty,
    /// The neighbours of every node.
    Graph,
    /// The ids of the test nodes.
    TestIndex,
}

impl Part {
    pub const ALL: [Self; 8] =
        [Self::X, Self::Y, Self::AllX, Self::AllY, Self::Tx, Self::Ty, Self::Graph, Self::TestIndex];

    pub fn file_name(self, dataset: Planetoid) -> String {
        let suffix = match self {
            Self::X => "x",
            Self::Y => "y",
            Self::AllX => "allx",
            Self::AllY => "ally",
            Self::Tx => "tx",
            Self::Ty => "ty",
            Self::Graph => "graph",
            Self::TestIndex => "test.index",
        };
        format!("ind.{}.{suffix}", dataset.name())
    }

    pub fn sha256(self, dataset: Planetoid) -> &'static str {
        match dataset {
            Planetoid::Cora => match self {
                Self::X => "23cfa55d91c6f624233f5eb7b6e3f141f1bd2b2ae39608a63cf5d084bb27baab",
                Self::Y => "94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1",
                Self::AllX => "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
                Self::AllY => "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
                Self::Tx => "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
                Self::Ty => "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad",
                Self::Graph => "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
                Self::TestIndex => "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
            },
            Planetoid::Citeseer => match self {
                Self::X => "d20de19150741e555de0ed037195630fc194114ebc7fd72ced62810148aa22f6",
                Self::Y => "8ba87e515d8e3ee3cf52f6d2c5b86aa73f11ecad825a808455209ec26cd54924",
                Self::AllX => "2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668",
                Self::AllY => "f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95",
                Self::Tx => "539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21",
                Self::Ty => "55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce",
                Self::Graph => "d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7",
                Self::TestIndex => "2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4",
            },
        }
    }
}

/// One data set's files on disk.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    pub dataset: Planetoid,
    pub dir: &'a Path,
}

impl Folder<'_> {
    pub fn path(self, part: Part) -> PathBuf {
        self.dir.join(part.file_name(self.dataset))
    }

    pub fn invalid(self, part: Part, cause: String) -> Error {
        Error::Invalid { path: self.path(part), cause }
    }

    /// Reads one file, and adds its path to any complaint of the parser's.
    pub fn parse<T>(self, part: Part, parser: impl FnOnce(&[u8]) -> Result<T, String>) -> Result<T, Error> {
        let path = self.path(part);
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::Read { path, cause })?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(self.invalid(part, format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        parser(&bytes).map_err(|cause| self.invalid(part, cause))
    }
}
