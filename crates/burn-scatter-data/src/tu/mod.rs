//! Collections of graphs in the TU format.

mod edge_features;
mod features;
mod files;
mod graphs;
mod table;

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::download::Source;
use crate::{Direction, Error, SparseMatrix};
pub use features::{TuEdgeEncoding, TuEncoding};
use files::Files;
pub(crate) use files::{EDGES, GRAPH_INDICATOR};
use graphs::Graphs;

const BASE_URL: &str = "https://www.chrsmrrs.com/graphkerneldatasets/";

/// Graphs that are each to be classified, in the format of TUDataset (Morris et al. 2020).
///
/// Nodes are numbered from 0 through all the graphs, and a graph's nodes and edges are consecutive.
/// A graph may have no edges, or no nodes. The repository's `docs/data.md` gives the format.
///
/// ```no_run
/// use burn_scatter_data::{Direction, TuDataset, cache_dir};
///
/// let dir = TuDataset::download_missing("MUTAG", &cache_dir()?.join("tu"))?;
/// let mutag = TuDataset::read(&dir, Direction::Undirected)?;
/// let atoms = mutag.features.dense_rows(mutag.node_range(0));
/// let bonds_from = &mutag.senders[mutag.edge_range(0)];
/// # Ok::<(), burn_scatter_data::Error>(())
/// ```
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct TuDataset {
    /// What the names of the files start with.
    pub name: String,
    /// The number of graphs. Graph `g` has the id `g + 1` in the files.
    pub graphs: usize,
    /// One row per node, not normalised.
    pub features: SparseMatrix,
    /// What each feature column stands for. Keep it with a trained model.
    pub encoding: TuEncoding,
    /// The node that each directed edge leaves, `[edges]`.
    ///
    /// There are no repeats or self-loops, and edges are sorted by receiver and then by sender.
    pub senders: Vec<u32>,
    /// The node that each directed edge enters, `[edges]`, in the order of `senders`.
    pub receivers: Vec<u32>,
    /// One row per edge, in the order of `senders`, if [they were read](Self::read_with_edge_features).
    pub edge_features: Option<SparseMatrix>,
    /// For each edge, the row of `NAME_A.txt` that lists it, or else its reverse. They count from 0, and
    /// blank lines do not count.
    pub edge_origins: Vec<usize>,
    /// The class of each graph, `[graphs]`. All are `None` if there is no file of graph labels.
    pub labels: Vec<Option<u32>>,
    /// The label of each class, `[classes]`: whole numbers, ascending.
    pub class_names: Vec<String>,
    /// What was skipped, merged or assumed, as messages to show to the user.
    pub notes: Vec<String>,
    /// Where each graph's nodes start, and the last one's end, `[graphs + 1]`.
    node_offsets: Vec<usize>,
}

impl TuDataset {
    /// Reads the one data set in `dir`, to train on.
    ///
    /// # Errors
    ///
    /// [`Error::Folder`] if `dir` holds no data set, several, or one without graph labels.
    /// [`Error::Read`] if a file is missing or unreadable, [`Error::Line`] for a wrong line, and
    /// [`Error::Invalid`] if the files disagree in length.
    pub fn read(dir: &Path, direction: Direction) -> Result<Self, Error> {
        Self::read_files(Files::find(dir)?, direction, None, false)
    }

    /// [`read`](Self::read), with the edges' attributes and one-hot labels as their features.
    ///
    /// An undirected edge that is listed one way only has the same features both ways.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), also if there are neither edge labels nor edge attributes, or if an edge is
    /// repeated with other values.
    pub fn read_with_edge_features(dir: &Path, direction: Direction) -> Result<Self, Error> {
        Self::read_files(Files::find(dir)?, direction, None, true)
    }

    /// Reads graphs with the features that a model was trained on. They need no graph labels.
    ///
    /// Classes are those of this folder, which may differ from the model's.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), also if the labels or attributes that `encoding` needs
    /// are missing or have another number of columns.
    pub fn read_for_prediction(dir: &Path, direction: Direction, encoding: &TuEncoding) -> Result<Self, Error> {
        Self::read_files(Files::find(dir)?, direction, Some(encoding), encoding.edges.is_some())
    }

    /// Whether `parent/name` holds the data set's edges and graph indicator. Their contents are not checked.
    pub fn is_present(name: &str, parent: &Path) -> bool {
        files::REQUIRED.iter().all(|suffix| parent.join(name).join(format!("{name}{suffix}")).is_file())
    }

    /// Returns the folder `parent/name`, first fetching it from <https://www.chrsmrrs.com> if need be.
    ///
    /// Letter case matters in `name`. The folder appears whole or not at all, and never replaces
    /// files that are there. The usual proxy variables apply.
    ///
    /// # Errors
    ///
    /// [`Error::Name`] if `name` has other characters than letters, digits, `-` and `_`.
    /// [`Error::DownloadArchive`] if the archive cannot be fetched within ten minutes, is damaged,
    /// exceeds 256 MiB (2 GiB unpacked) or cannot be saved.
    pub fn download_missing(name: &str, parent: &Path) -> Result<PathBuf, Error> {
        download(&Source::of_archives(BASE_URL), name, parent)
    }

    /// A graph's rows in `features`. Subtract the start from its edges to number its nodes from 0.
    ///
    /// # Panics
    ///
    /// If `graph` is out of range.
    pub fn node_range(&self, graph: usize) -> Range<usize> {
        self.node_offsets[graph]..self.node_offsets[graph + 1]
    }

    /// A graph's positions in `senders` and `receivers`.
    ///
    /// # Panics
    ///
    /// If `graph` is out of range.
    pub fn edge_range(&self, graph: usize) -> Range<usize> {
        let nodes = self.node_range(graph);
        let first_edge_into = |node| self.receivers.partition_point(|&receiver| (receiver as usize) < node);
        first_edge_into(nodes.start)..first_edge_into(nodes.end)
    }

    fn read_files(
        files: Files,
        direction: Direction,
        trained: Option<&TuEncoding>,
        with_edge_features: bool,
    ) -> Result<Self, Error> {
        if trained.is_none() {
            files.require(files::GRAPH_LABELS, "training")?;
        }
        let mut notes = Vec::new();
        let graphs = Graphs::read(&files, &mut notes)?;
        let (edges, listing) = graphs.read_edges(&files, direction, &mut notes)?;
        let (mut encoding, features) = features::read(&files, graphs.nodes(), &edges.receivers, trained, &mut notes)?;
        let (edge_origins, mut edge_features) = (listing.origins(&edges), None);
        if with_edge_features {
            let read = listing.features(&files, &edge_origins, encoding.edges.as_ref(), &mut notes)?;
            (encoding.edges, edge_features) = Some(read).unzip();
        } else {
            notes.extend(files::OF_EDGES.iter().filter_map(|suffix| files.note_unused(suffix)));
        }
        notes.extend(files::UNUSED.iter().filter_map(|suffix| files.note_unused(suffix)));
        Ok(Self {
            name: files.name,
            graphs: graphs.labels.len(),
            features,
            encoding,
            senders: edges.senders,
            receivers: edges.receivers,
            edge_features,
            edge_origins,
            node_offsets: graphs.node_offsets(),
            labels: graphs.labels,
            class_names: graphs.class_names,
            notes,
        })
    }
}

pub(crate) fn download(source: &Source, name: &str, parent: &Path) -> Result<PathBuf, Error> {
    // The name becomes part of a URL and of a path.
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(Error::Name { name: name.into() });
    }
    let named = |suffixes: &[&str]| Vec::from_iter(suffixes.iter().map(|suffix| format!("{name}{suffix}")));
    let optional = [named(&files::OPTIONAL), named(&files::OF_EDGES), named(&files::UNUSED)].concat();
    source.download_folder(name, &named(&files::REQUIRED), &optional, parent)?;
    Ok(parent.join(name))
}
