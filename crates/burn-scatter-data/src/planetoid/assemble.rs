//! Checks the eight files against each other and joins them into one data set.

use super::files::{Folder, Part};
use super::labels::Labels;
use super::{graph, labels, test_index};
use crate::pickle::Pickle;
use crate::sparse::Entry;
use crate::{Error, NodeDataset, Planetoid, SparseMatrix};

pub(super) fn read(folder: Folder, validation_nodes: usize) -> Result<NodeDataset, Error> {
    let train = LabelledNodes::read(folder, Part::X, Part::Y)?;
    let leading = LabelledNodes::read(folder, Part::AllX, Part::AllY)?;
    let test = LabelledNodes::read(folder, Part::Tx, Part::Ty)?;
    let columns = leading.features.columns;
    let classes = leading.labels.classes;
    for (rows, x, y) in [(&train, Part::X, Part::Y), (&test, Part::Tx, Part::Ty)] {
        agree(folder, "columns", (x, rows.features.columns), (Part::AllX, columns))?;
        agree(folder, "classes", (y, rows.labels.classes), (Part::AllY, classes))?;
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
    check_node_count(folder, graph.nodes, leading.len() + test.len())?;
    let mut test_ids = folder.parse(Part::TestIndex, |bytes| test_index::parse(bytes, leading.len()..graph.nodes))?;
    agree(folder, "rows", (Part::TestIndex, test_ids.len()), (Part::Tx, test.len()))?;

    let test_entries = test.features.entries().map(|entry| Entry { row: test_ids[entry.row as usize], ..entry });
    let entries = leading.features.entries().chain(test_entries).collect();
    let mut labels: Vec<_> = leading.labels.of_row.into_iter().map(Some).collect();
    labels.resize(graph.nodes, None);
    for (&id, &label) in test_ids.iter().zip(&test.labels.of_row) {
        labels[id as usize] = Some(label);
    }
    test_ids.sort_unstable();

    Ok(NodeDataset {
        nodes: graph.nodes,
        classes,
        features: SparseMatrix::from_entries(graph.nodes, columns, entries),
        senders: graph.edges.iter().map(|edge| edge.sender).collect(),
        receivers: graph.edges.iter().map(|edge| edge.receiver).collect(),
        weights: None,
        labels,
        train: (0..train.len() as u32).collect(),
        validation: (train.len() as u32..validation_end as u32).collect(),
        test: test_ids,
    })
}

/// The features and labels of the same nodes.
struct LabelledNodes {
    features: SparseMatrix,
    labels: Labels,
}

impl LabelledNodes {
    fn read(folder: Folder, x: Part, y: Part) -> Result<Self, Error> {
        let features = folder.parse(x, |bytes| {
            let pickle = Pickle::parse(bytes)?;
            pickle.csr_matrix(pickle.root)
        })?;
        let labels = folder.parse(y, labels::parse)?;
        agree(folder, "rows", (y, labels.of_row.len()), (x, features.rows))?;
        Ok(Self { features, labels })
    }

    fn len(&self) -> usize {
        self.features.rows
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

fn check_node_count(folder: Folder, nodes: usize, rows: usize) -> Result<(), Error> {
    let consistent = match folder.dataset {
        Planetoid::Cora => nodes == rows,
        // Some ids among its test nodes have no row.
        Planetoid::Citeseer => nodes >= rows,
    };
    if consistent {
        return Ok(());
    }
    let [allx, tx] = [Part::AllX, Part::Tx].map(|part| part.file_name(folder.dataset));
    Err(folder.invalid(Part::Graph, format!("it has {nodes} nodes, but {allx} and {tx} have {rows} rows")))
}
