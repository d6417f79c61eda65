//! One graph that stays in main memory, and gives each step a sample.

use std::sync::Arc;

use anyhow::{Context, Result};
use burn::tensor::Tensor;
use burn_scatter_data::{Dataset, Matrix, SparseMatrix};
use burn_scatter_sample::{Graph, Loader, Sampler, Table};

use super::batch::two_classes;
use super::{Examples, matrix};
use crate::model::{LinkEnds, Stage};

/// About how many values a batch of inference gathers: 32 MiB of them.
const SWEPT_VALUES: usize = 1 << 23;

pub struct Sampled {
    graph: Arc<Graph>,
    pub features: Arc<Table>,
    edge_features: Option<Arc<Table>>,
    pub fanouts: Vec<usize>,
}

impl Sampled {
    pub(super) fn new(data: Dataset, fanouts: &[usize]) -> Result<Self> {
        let graph = Graph::new(data.senders, &data.receivers, data.features.rows())?;
        drop(data.receivers);
        let features = match data.features.in_cheaper_form() {
            Matrix::Dense(dense) => Table::dense(dense.values, dense.width)?,
            Matrix::Sparse(SparseMatrix { rows, columns, row_ids, column_ids, values, .. }) => {
                Table::sparse(&row_ids, column_ids, values, [rows, columns])?
            }
        };
        Ok(Self {
            graph: data.weights.into_iter().try_fold(graph, Graph::with_weights)?.into(),
            features: features.into(),
            edge_features: data
                .edge_features
                .map(|rows| Table::dense(rows.values, rows.width))
                .transpose()?
                .map(Arc::new),
            fanouts: fanouts.to_vec(),
        })
    }

    /// All nodes with all of their neighbours, for one stage of a network that is `width` wide.
    pub fn sweep(&self, stage: Stage, input: Arc<Table>, width: usize) -> Result<Loader> {
        let fanouts: &[_] = if let Stage::Layer(_) = stage { &[Sampler::ALL] } else { &[] };
        let width = if input.as_sparse().is_some() { width } else { width.max(input.width()) };
        self.with_edge_features(Loader::sweep(Sampler::new(self.graph.clone(), fanouts), input, SWEPT_VALUES / width)?)
    }

    fn with_edge_features(&self, loader: Loader) -> Result<Loader> {
        Ok(self.edge_features.iter().cloned().try_fold(loader, Loader::with_edge_features)?)
    }
}

impl Examples {
    /// Of these nodes, or of these edges with a negative each.
    pub(crate) fn loader(&self, items: &[u32], batch_size: usize, seed: u64) -> Result<Loader> {
        let sampled = self.sampled().context("the graph is not sampled")?;
        let (sampler, features) = (Sampler::new(sampled.graph.clone(), &sampled.fanouts), sampled.features.clone());
        let loader = match &self.links {
            Some(links) => Loader::edges(sampler, features, links.pairs_of(items).collect(), 1),
            None => Loader::nodes(sampler, features, items.to_vec()),
        };
        sampled.with_edge_features(loader?.with_batch_size(batch_size)?.with_seed(seed).shuffled())
    }

    /// From a network's output for all nodes to a row for each of these examples.
    pub(crate) fn choose(&self, outputs: &Table, items: &[u32]) -> Result<Tensor<2>> {
        let rows =
            |nodes: &[u32]| anyhow::Ok(matrix(outputs.gather(nodes)?.into_dense(), outputs.width(), &self.device));
        let Some(links) = &self.links else { return rows(items) };
        let (senders, receivers): (Vec<_>, Vec<_>) = links.pairs_of(items).map(Into::into).unzip();
        Ok(two_classes(LinkEnds::logits(rows(&[senders, receivers].concat())?, links.is_directed)))
    }
}
