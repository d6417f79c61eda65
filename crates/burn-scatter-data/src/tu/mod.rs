//! Collections of graphs in the TU format.

mod features;
mod files;
mod graphs;

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::download::Source;
use crate::{Direction, Error, SparseMatrix};
pub use features::TuEncoding;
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
        let files = Files::find(dir)?;
        files.require(files::GRAPH_LABELS, "training")?;
        Self::read_files(files, direction, None)
    }

    /// Reads graphs with the features that a model was trained on. They need no graph labels.
    ///
    /// Classes are those of this folder, which may differ from the model's.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), also if the node labels or attributes that `encoding` needs
    /// are missing or have another number of columns.
    pub fn read_for_prediction(dir: &Path, direction: Direction, encoding: &TuEncoding) -> Result<Self, Error> {
        Self::read_files(Files::find(dir)?, direction, Some(encoding))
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

    fn read_files(files: Files, direction: Direction, trained: Option<&TuEncoding>) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let graphs = Graphs::read(&files, &mut notes)?;
        let edges = graphs.read_edges(&files, direction, &mut notes)?;
        let (encoding, features) = features::read(&files, graphs.nodes(), &edges.receivers, trained, &mut notes)?;
        notes.extend(files::UNUSED.iter().filter_map(|suffix| files.note_unused(suffix)));
        Ok(Self {
            name: files.name,
            graphs: graphs.labels.len(),
            features,
            encoding,
            senders: edges.senders,
            receivers: edges.receivers,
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
    let optional = [named(&files::OPTIONAL), named(&files::UNUSED)].concat();
    source.download_folder(name, &named(&files::REQUIRED), &optional, parent)?;
    Ok(parent.join(name))
}
