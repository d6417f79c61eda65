//! A folder with complete, numeric columns under the usual names.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::encoding::{Field, Kind, NodeEncoding};
use super::{TableDataset, TableEncoding, Tables};
use crate::{Direction, Error, LabelKind, Labels, Matrix, NodeDataset, ReadOptions, Split};

/// What the feature columns of a [`CsvDataset`](crate::CsvDataset) stand for.
///
/// Later versions will read what this one serialises.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CsvEncoding {
    /// The columns of `nodes.csv` with these names.
    Columns(Vec<String>),
    /// One column for each of these ids, 1 for that node alone. Used when the file has no features.
    Ids(Vec<String>),
}

impl CsvEncoding {
    /// The name of each feature column.
    pub fn names(&self) -> &[String] {
        match self {
            Self::Columns(names) | Self::Ids(names) => names,
        }
    }
}

impl From<CsvEncoding> for TableEncoding {
    fn from(encoding: CsvEncoding) -> Self {
        let field = |name| Field { name, kind: Kind::Number, fill: None, has_flag: false };
        let nodes = match encoding {
            CsvEncoding::Columns(names) => NodeEncoding::Fields(names.into_iter().map(field).collect()),
            CsvEncoding::Ids(ids) => NodeEncoding::Ids(ids),
        };
        Self { nodes, edges: Vec::new() }
    }
}

/// One graph from a folder with `nodes.csv` and `edges.csv`.
///
/// `nodes.csv` has the columns `id`, `label` and optionally `split`, and every other column is a
/// feature, with a number in every cell. `edges.csv` has `source`, `target` and optionally `weight`.
/// [`Tables`] takes other names and kinds of column. The repository's `docs/data.md` gives the format in full.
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
        let tables = Tables { takes_only_numbers: true, ..Tables::in_folder(dir) };
        let options = ReadOptions { direction, labels: Some(LabelKind::Classes), ..ReadOptions::default() };
        let read = tables.read(options, trained.cloned().map(Into::into).as_ref());
        let TableDataset { mut data, ids, encoding, .. } = read.map_err(Error::without_remedy)?;
        let (Labels::Classes { names: class_names, classes: labels }, Matrix::Sparse(features)) =
            (data.labels, data.features)
        else {
            unreachable!("classes were asked for, and tables are sparse")
        };
        let encoding = match encoding.nodes {
            NodeEncoding::Fields(fields) => CsvEncoding::Columns(fields.into_iter().map(|field| field.name).collect()),
            NodeEncoding::Ids(ids) => CsvEncoding::Ids(ids),
        };
        let has_split_column = !data.splits.is_empty();
        let Split { train, validation, test } = data.splits.pop().unwrap_or_else(|| Split::stratified(&labels, 0));
        let graph = NodeDataset {
            nodes: ids.len(),
            classes: class_names.len(),
            features,
            senders: data.senders,
            receivers: data.receivers,
            weights: data.weights,
            labels,
            train,
            validation,
            test,
        };
        Ok(Self { data: graph, ids, class_names, encoding, has_split_column, notes: data.notes })
    }
}
