//! Collections of graphs in the TU format.

pub(crate) mod edge_features;
pub(crate) mod features;
mod files;
mod graphs;
pub(crate) mod table;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::dataset::edges_into;
use crate::download::Source;
use crate::folder::unwrapped;
use crate::{Dataset, DenseMatrix, Direction, Error, LabelKind, Labels, ReadOptions, SparseMatrix};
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
    /// Reads the one data set in `dir`, or in its folder `raw`, to train on.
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
        let dir = unwrapped(&parent.join(name));
        files::REQUIRED.iter().all(|suffix| dir.join(format!("{name}{suffix}")).is_file())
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
        edges_into(&self.receivers, self.node_range(graph))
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
        let labels =
            files.has(files::GRAPH_LABELS).then(|| files.read::<i64>(files::GRAPH_LABELS, Some(1))).transpose()?;
        let counted = labels.as_ref().map(|labels| (files::GRAPH_LABELS, labels.values.len()));
        let mut data = Self::read_unlabelled(&files, direction, trained, with_edge_features, counted)?;
        if let Some(labels) = labels {
            let classes = Vec::from_iter(BTreeSet::from_iter(&labels.values));
            let class_of = |value| Some(classes.partition_point(|&class| class < value) as u32);
            data.labels = labels.values.iter().map(class_of).collect();
            data.class_names = classes.iter().map(ToString::to_string).collect();
        }
        Ok(data)
    }

    /// `labels` has the end of the name of a file of labels, and its number of rows.
    fn read_unlabelled(
        files: &Files,
        direction: Direction,
        trained: Option<&TuEncoding>,
        with_edge_features: bool,
        labels: Option<(&str, usize)>,
    ) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let graphs = Graphs::read(files, labels, &mut notes)?;
        let (edges, rows) = graphs.read_edges(files, direction, &mut notes)?;
        let (senders, receivers) = edges.ends();
        let (mut encoding, features) = features::read(files, graphs.nodes(), &receivers, trained, &mut notes)?;
        let mut edge_features = None;
        if with_edge_features {
            let read = edge_features::read(files, (&edges, rows), encoding.edges.as_ref(), &mut notes)?;
            (encoding.edges, edge_features) = Some(read).unzip();
        } else {
            notes.extend(files::OF_EDGES.iter().filter_map(|suffix| files.note_unused(suffix)));
        }
        let unused = files::OF_GRAPHS.iter().filter(|&&suffix| labels.is_none_or(|(used, _)| used != suffix));
        notes.extend(unused.filter_map(|suffix| files.note_unused(suffix)));
        Ok(Self {
            name: files.name.clone(),
            graphs: graphs.count,
            features,
            encoding,
            senders,
            receivers,
            edge_features,
            edge_origins: edges.origins().collect(),
            node_offsets: graphs.node_offsets(),
            labels: vec![None; graphs.count],
            class_names: Vec::new(),
            notes,
        })
    }
}

/// Without the edge features.
impl From<TuDataset> for Dataset {
    fn from(data: TuDataset) -> Self {
        Self {
            node_offsets: Some(data.node_offsets),
            labels: Labels::Classes { names: data.class_names, classes: data.labels },
            ..Self::new(data.features, (data.senders, data.receivers), data.notes)
        }
    }
}

impl Dataset {
    /// Reads a TU folder for any task. `trained` is the encoding of a model that is to predict.
    ///
    /// Classes are the graph labels and numbers the graph attributes. Where one file is missing, the other stands in.
    ///
    /// # Errors
    ///
    /// Those of [`TuDataset::read_for_prediction`], and graph attributes in several columns of which none is chosen.
    pub fn read_tu(
        dir: &Path,
        options: ReadOptions,
        trained: Option<&TuEncoding>,
    ) -> Result<(Self, TuEncoding), Error> {
        let files = Files::find(dir)?;
        let mut candidates = files::OF_GRAPHS;
        if options.labels == Some(LabelKind::Numbers) {
            candidates.reverse();
        }
        let suffix = candidates.into_iter().find(|suffix| files.has(suffix));
        if suffix.is_none() && options.labels.is_some() {
            return Err(files.lacks(candidates[0], "training"));
        }
        let grid = suffix.map(|suffix| files.read::<f64>(suffix, None)).transpose()?;
        let labels = grid.as_ref().zip(options.labels).map(|(grid, kind)| grid.labels(kind, options.label));
        let labels = labels.transpose()?.unwrap_or(Labels::None);

        let has_any = options.edge_features && files::OF_EDGES.iter().any(|suffix| files.has(suffix));
        let with_edge_features = trained.map_or(has_any, |trained| trained.edges.is_some());
        let counted = suffix.zip(grid.map(|grid| grid.lines.len()));
        let data = TuDataset::read_unlabelled(&files, options.direction, trained, with_edge_features, counted)?;
        let edge_features = data.edge_features.as_ref().map(|rows| DenseMatrix::of_edges(rows, &files.path(EDGES)));
        let (edge_features, encoding) = (edge_features.transpose()?, data.encoding.clone());
        Ok((Self { edge_features, labels, ..data.into() }, encoding))
    }
}

pub(crate) fn download(source: &Source, name: &str, parent: &Path) -> Result<PathBuf, Error> {
    // The name becomes part of a URL and of a path.
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(Error::Name { name: name.into() });
    }
    if TuDataset::is_present(name, parent) {
        return Ok(parent.join(name));
    }
    let named = |suffixes: &[&str]| Vec::from_iter(suffixes.iter().map(|suffix| format!("{name}{suffix}")));
    let optional = [named(&files::OF_NODES), named(&files::OF_EDGES), named(&files::OF_GRAPHS)].concat();
    source.download_folder(name, &named(&files::REQUIRED), &optional, parent)?;
    Ok(parent.join(name))
}
