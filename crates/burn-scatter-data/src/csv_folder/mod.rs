//! A user's own graph, as two CSV files.

mod classes;
mod edges;
mod features;
mod nodes;

use std::path::Path;

use crate::text::TextFile;
use crate::{Direction, Error, NodeDataset, Split};
pub use features::CsvEncoding;
use nodes::Nodes;

pub(crate) const NODES_FILE: &str = "nodes.csv";
pub(crate) const EDGES_FILE: &str = "edges.csv";

/// One graph from a folder with `nodes.csv` and `edges.csv`.
///
/// `nodes.csv` has the columns `id`, `label` and optionally `split`, and every other column is a
/// feature. `edges.csv` has `source`, `target` and optionally `weight`. The repository's
/// `docs/data.md` gives the format in full.
///
/// ```no_run
/// use burn_scatter_data::{CsvDataset, Direction};
///
/// let mut papers = CsvDataset::read("papers".as_ref(), Direction::Undirected)?;
/// papers.redraw_split(7);
/// let unseen = CsvDataset::read_for_prediction("new".as_ref(), Direction::Undirected, &papers.encoding)?;
/// assert_eq!(unseen.data.features.columns, papers.data.features.columns);
/// # Ok::<(), burn_scatter_data::Error>(())
/// ```
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct CsvDataset {
    /// The graph. Nodes are numbered in the order of their rows.
    pub data: NodeDataset,
    /// The id of each node, `[nodes]`.
    pub ids: Vec<String>,
    /// The label of each class, `[classes]`: whole numbers ascending, then other texts in code point order.
    pub class_names: Vec<String>,
    /// What each feature column stands for. Keep it with a trained model.
    pub encoding: CsvEncoding,
    /// Whether the split comes from the file rather than from a seed.
    pub has_split_column: bool,
    /// What was skipped, merged or assumed, as messages to show to the user.
    pub notes: Vec<String>,
}

impl CsvDataset {
    /// Reads a graph to train on. Without a `split` column, the split is that of seed 0.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if a file is missing or unreadable, [`Error::Line`] for a wrong or ambiguous
    /// row, and [`Error::Invalid`] if there is no node to train on.
    pub fn read(dir: &Path, direction: Direction) -> Result<Self, Error> {
        Self::read_files(dir, direction, None)
    }

    /// Reads a graph with the features that a model was trained on. It needs no labels.
    ///
    /// Feature columns are matched by name, in any order. Classes are those of this folder, which
    /// may differ from the model's.
    ///
    /// # Errors
    ///
    /// [`Error::Line`] if a feature column is missing, and as for [`read`](Self::read).
    pub fn read_for_prediction(dir: &Path, direction: Direction, encoding: &CsvEncoding) -> Result<Self, Error> {
        Self::read_files(dir, direction, Some(encoding))
    }

    /// Replaces the split with [`Split::stratified`] for `seed`, unless the file gave one.
    pub fn redraw_split(&mut self, seed: u64) {
        if !self.has_split_column {
            let Split { train, validation, test } = Split::stratified(&self.data.labels, seed);
            (self.data.train, self.data.validation, self.data.test) = (train, validation, test);
        }
    }

    fn read_files(dir: &Path, direction: Direction, trained: Option<&CsvEncoding>) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let nodes = Nodes::read(&TextFile::read(dir.join(NODES_FILE))?, trained, &mut notes)?;
        let (edges, weighted) =
            edges::read(&TextFile::read(dir.join(EDGES_FILE))?, &nodes.numbers, direction, &mut notes)?;
        let has_split_column = nodes.split.is_some();
        let Split { train, validation, test } = nodes.split.unwrap_or_else(|| Split::stratified(&nodes.labels, 0));
        let data = NodeDataset {
            nodes: nodes.ids.len(),
            classes: nodes.class_names.len(),
            features: nodes.features,
            senders: edges.senders,
            receivers: edges.receivers,
            weights: weighted.then_some(edges.weights),
            labels: nodes.labels,
            train,
            validation,
            test,
        };
        let Nodes { ids, class_names, encoding, .. } = nodes;
        Ok(Self { data, ids, class_names, encoding, has_split_column, notes })
    }
}
