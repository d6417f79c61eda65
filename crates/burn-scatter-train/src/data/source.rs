//! A data set to train on.

use anyhow::Result;
use burn_scatter_data::{DatabaseDataset, Dataset, Direction, Graph, Labels, SparseRows, Split, Table};
use sha2::{Digest, Sha256};

use super::checks::count_outputs;
use super::{Encoding, Votes, is_symmetric};
use crate::Task;

/// A data set to train on, with a record of how it was read.
///
/// The saved model stores `encoding` and `direction`, so that `gnn predict` can read new files in the same way. A plain
/// `Dataset` converts into `Data` with unnamed columns.
#[derive(Clone, Debug)]
pub struct Data {
    /// The graph, its labels and its splits. Do not scale the features: training does that.
    pub set: Dataset,
    /// How the columns of the input files became features.
    pub encoding: Encoding,
    /// Whether the edges are directed. Within one kind of node, undirected edges must be listed in both directions.
    /// Between two kinds, `Undirected` means that messages go both ways.
    pub direction: Direction,
}

/// The columns have no names. The graph counts as undirected if each edge is listed as often as its reverse.
impl From<Dataset> for Data {
    fn from(set: Dataset) -> Self {
        let direction = if is_symmetric(&set.graph) { Direction::Undirected } else { Direction::Directed };
        Self { set, encoding: Encoding::Unnamed, direction }
    }
}

impl From<DatabaseDataset> for Data {
    fn from(read: DatabaseDataset) -> Self {
        Self { set: read.data, encoding: Encoding::Database(read.encoding), direction: Direction::Undirected }
    }
}

impl Data {
    /// Whether the examples are pairs of nodes.
    pub(crate) fn has_pairs(&self, task: Task) -> bool {
        task == Task::Link || self.set.edge_labels != Labels::None
    }

    /// Those of the edges if they have any, and otherwise those of the nodes or graphs.
    pub(crate) fn labels(&self) -> &Labels {
        if self.set.edge_labels == Labels::None { &self.set.labels } else { &self.set.edge_labels }
    }

    /// How many outputs the labels take.
    pub(crate) fn outputs(&self) -> usize {
        count_outputs(self.labels())
    }

    /// The width of the labels around a node, as a model takes them.
    pub(crate) fn width_of_votes(&self) -> usize {
        Votes::width(self.outputs(), self.labels().targets().len())
    }

    pub(crate) fn has_two_kinds(&self) -> bool {
        self.set.graph.node_sets().len() == 2 && self.set.rows.is_none()
    }

    /// One for each fold. The seed chooses among the files' own splits, or draws one. Pairs are split later.
    pub(crate) fn splits(&self, seed: u64, folds: Option<usize>) -> Result<Vec<Split>> {
        Ok(match (folds, self.set.splits.as_slice()) {
            (Some(folds), _) => Split::folds(&self.set.labels.strata(), folds, seed)?,
            (None, []) => vec![Split::stratified(&self.set.labels.strata(), seed)],
            (None, given) => vec![given[(seed % given.len() as u64) as usize].clone()],
        })
    }

    /// The SHA-256 of all the numbers that training sees. Checkpoints hold it, so it must not change.
    pub(crate) fn digest(&self, is_early: bool) -> String {
        let Dataset { graph, node_offsets, labels, edge_labels, splits, rows, .. } = &self.set;
        // A database may have no references.
        let (features, none, mut hash) = (graph.node_sets()[0].features(), Graph::default(), Sha256::new());
        let edges = graph.edge_sets().first().unwrap_or(none.edges());
        let mut add = |words: &mut dyn Iterator<Item = u32>| {
            let count = words.map(|word| hash.update(word.to_le_bytes())).count();
            hash.update((count as u64).to_le_bytes());
        };
        let (offsets, columns, values) = parts(features);
        add(&mut (0..)
            .zip(offsets.array_windows())
            .flat_map(|(row, [start, end])| std::iter::repeat_n(row, end - start)));
        let sets = splits.iter().flat_map(|split| [&split.train, &split.validation, &split.test]);
        add(&mut columns.iter().copied());
        add(&mut edges.senders().into_iter());
        add(&mut edges.receivers().into_iter());
        sets.for_each(|ids| add(&mut ids.iter().copied()));
        // Checkpoints of formats 1 and 2 knew only dense features of edges.
        let sparse = edges.features().and_then(|it| it.as_sparse()).filter(|_| !is_early);
        let dense = edges.features().filter(|_| sparse.is_none()).map(|it| it.to_dense());
        if let Some(SparseRows { offsets, columns, values, .. }) = sparse {
            let ends = offsets.iter().map(|&it| it as u32);
            add(&mut ends.chain(columns.iter().copied()).chain(values.iter().map(|value| value.to_bits())));
        }
        for values in [Some(values), edges.weights().as_deref(), dense.as_deref()] {
            add(&mut values.into_iter().flatten().map(|value| value.to_bits()));
        }
        add(&mut [features.rows(), features.width()].iter().chain(node_offsets.iter().flatten()).map(|&it| it as u32));
        let targets = labels.targets().into_iter().chain(edge_labels.targets()).map(|target| target.1);
        for labels in Some(labels).filter(|&labels| *labels == Labels::None).into_iter().chain(targets) {
            add(&mut labels.strata().into_iter().map(|class| class.unwrap_or(u32::MAX)));
            if let Labels::Numbers(numbers) = labels {
                add(&mut numbers.iter().flatten().map(|number| number.to_bits()));
            }
        }
        if let Some(times) = edges.times() {
            add(&mut times.into_iter().flat_map(|time| [time as u32, (time >> 32) as u32]));
        }
        for features in graph.node_sets()[1..].iter().map(|nodes| nodes.features()) {
            let (offsets, columns, values) = parts(features);
            add(&mut offsets.iter().chain(&[features.rows(), features.width()]).map(|&it| it as u32));
            add(&mut columns.iter().copied().chain(values.iter().map(|value| value.to_bits())));
        }
        if let Some(rows) = rows {
            let lists = graph.edge_sets().iter().flat_map(|edges| [&edges.csr().offsets, &edges.csr().senders]);
            lists.chain([&rows.rows]).for_each(|list| add(&mut list.iter().copied()));
            for times in rows
                .row_times
                .iter()
                .flatten()
                .chain(rows.dates.iter().flatten().map(|it| &it.times))
                .chain([&rows.times, &rows.lags])
            {
                add(&mut times.iter().flat_map(|&time| [time as u32, (time >> 32) as u32]));
            }
        }
        format!("{:x}", hash.finalize())
    }
}

/// The offsets and columns, which a dense table lacks, and the values.
fn parts(features: &Table) -> (&[usize], &[u32], &[f32]) {
    features
        .stored()
        .map_or_else(|sparse| (&sparse.offsets[..], &sparse.columns[..], &sparse.values[..]), |dense| (&[], &[], dense))
}
