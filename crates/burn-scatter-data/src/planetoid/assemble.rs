//! Checks the eight files against each other and joins them into one data set.

use std::path::Path;

use super::files::{Folder, Part};
use super::{graph, labels, test_index};
use crate::pickle::Pickle;
use crate::{Dataset, Error, Labels, Planetoid, SparseRows, Split, Table};

const VALIDATION_NODES: usize = 500;

impl Planetoid {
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
    pub fn read(self, dir: &Path) -> Result<Dataset, Error> {
        read(Folder { dataset: self, dir }, VALIDATION_NODES)
    }
}

pub(super) fn read(folder: Folder, validation_nodes: usize) -> Result<Dataset, Error> {
    let train = LabelledNodes::read(folder, Part::X, Part::Y)?;
    let leading = LabelledNodes::read(folder, Part::AllX, Part::AllY)?;
    let test = LabelledNodes::read(folder, Part::Tx, Part::Ty)?;
    let columns = leading.columns;
    let classes = leading.classes;
    for (rows, x, y) in [(&train, Part::X, Part::Y), (&test, Part::Tx, Part::Ty)] {
        agree(folder, "columns", (x, rows.columns), (Part::AllX, columns))?;
        agree(folder, "classes", (y, rows.classes), (Part::AllY, classes))?;
    }
    let validation_end = train.len() + validation_nodes;
    if leading.len() < validation_end {
        let cause = format!(
            "its {} rows are too few for the {} training nodes of {} and {validation_nodes} validation nodes",
            leading.len(),
            train.len(),
            Part::X.file_name(folder.dataset),
        );
        return Err(folder.invalid(Part::AllX, cause));
    }

    let graph = folder.parse(Part::Graph, graph::parse)?;
    let (nodes, rows) = (graph.num_nodes(), leading.len() + test.len());
    // Some ids among Citeseer's test nodes have no row.
    if nodes < rows || (nodes > rows && folder.dataset != Planetoid::Citeseer) {
        let [allx, tx] = [Part::AllX, Part::Tx].map(|part| part.file_name(folder.dataset));
        return Err(folder.invalid(Part::Graph, format!("it has {nodes} nodes, but {allx} and {tx} have {rows} rows")));
    }
    let mut test_ids = folder.parse(Part::TestIndex, |bytes| test_index::parse(bytes, leading.len()..nodes))?;
    agree(folder, "rows", (Part::TestIndex, test_ids.len()), (Part::Tx, test.len()))?;

    let mut rows: Vec<_> = (0..leading.len()).map(|row| Some((&leading, row))).collect();
    rows.resize(nodes, None);
    test_ids.iter().enumerate().for_each(|(row, &id)| rows[id as usize] = Some((&test, row)));
    let mut entries = SparseRows::default();
    rows.iter().for_each(|row| entries.push(row.iter().flat_map(|&(part, row)| part.features.row(row))));
    let labels = rows.iter().map(|row| row.map(|(part, row)| part.labels[row])).collect();
    let graph = Table::sparse(entries, columns).and_then(|features| graph.with_features(features));
    let graph = graph.map_err(|error| folder.invalid(Part::AllX, error.cause))?;

    test_ids.sort_unstable();
    let validation = (train.len() as u32..validation_end as u32).collect();
    let split = Split { train: (0..train.len() as u32).collect(), validation, test: test_ids };
    Ok(Dataset { labels: Labels::numbered(classes, labels), splits: vec![split], ..graph.into() })
}

/// The features and labels of the same nodes.
struct LabelledNodes {
    features: SparseRows,
    columns: usize,
    labels: Vec<u32>,
    classes: usize,
}

impl LabelledNodes {
    fn read(folder: Folder, x: Part, y: Part) -> Result<Self, Error> {
        let (features, columns) = folder.parse(x, |bytes| {
            let pickle = Pickle::parse(bytes)?;
            pickle.csr_matrix(pickle.root)
        })?;
        let (labels, classes) = folder.parse(y, labels::parse)?;
        agree(folder, "rows", (y, labels.len()), (x, features.offsets.len() - 1))?;
        Ok(Self { features, columns, labels, classes })
    }

    fn len(&self) -> usize {
        self.labels.len()
    }
}

/// Either file may be the damaged one, so the error names both.
fn agree(
    folder: Folder,
    unit: &str,
    (part, count): (Part, usize),
    (other, expected): (Part, usize),
) -> Result<(), Error> {
    if count == expected {
        return Ok(());
    }
    let other = other.file_name(folder.dataset);
    Err(folder.invalid(part, format!("it has {count} {unit}, but {other} has {expected}")))
}
