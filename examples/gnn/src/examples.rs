//! The nodes or graphs of a data set, prepared for one kind of model on one device.

use anyhow::{Result, ensure};
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::{Edges, MASKED_LABEL, Segments};
use burn_scatter_data::{NodeDataset, SparseMatrix, TuDataset};
use burn_scatter_gnn::{Features, GraphBatch, HostGraph, SparseFeatures};

use crate::model::{Graph, Level, Model};

/// How many graphs are evaluated at once, which bounds the memory that it takes.
const EVALUATED_GRAPHS: usize = 256;

/// What every step of every run shares. Features are taken as they are, without scaling.
pub struct Examples {
    pub(crate) model: Model,
    /// Without autodiff.
    pub(crate) device: Device,
    pub(crate) features: usize,
    pub(crate) classes: usize,
    pub(crate) labels: Vec<Option<u32>>,
    store: Store,
}

#[expect(clippy::large_enum_variant, reason = "there is one for a data set")]
enum Store {
    Nodes {
        features: Features,
        graph: Graph,
    },
    /// In main memory, where joining them is cheapest.
    Graphs(Vec<OwnedGraph>),
}

struct OwnedGraph {
    features: Vec<f32>,
    senders: Vec<u32>,
    receivers: Vec<u32>,
}

/// Some nodes or graphs with their labels, on the device.
pub struct Batch {
    pub(crate) inputs: Inputs,
    pub(crate) graph: Graph,
    pub(crate) labels: Tensor<1, Int>,
}

pub(crate) enum Inputs {
    /// The whole graph, and the nodes that count.
    Nodes {
        features: Features,
        chosen: Segments,
    },
    Graphs {
        features: Tensor<2>,
        graphs: Segments,
    },
}

impl Examples {
    /// The nodes of one graph. Only a GCN uses its edge weights.
    ///
    /// # Errors
    ///
    /// A device that fails, or a size past its limits.
    pub fn nodes(data: &NodeDataset, model: Model, device: &Device) -> Result<Self> {
        let device = device.clone().without_autodiff();
        let edges = Edges::new(ids(&data.senders, &device), ids(&data.receivers, &device), data.nodes)?;
        let weights = data.weights.as_deref().map(|weights| Tensor::from_data(weights, &device));
        let store =
            Store::Nodes { features: upload(&data.features, &device)?, graph: Graph::new(model, edges, weights)? };
        Ok(Self {
            model,
            device,
            features: data.features.columns,
            classes: data.classes,
            labels: data.labels.clone(),
            store,
        })
    }

    /// A collection of graphs.
    pub fn graphs(data: &TuDataset, model: Model, device: &Device) -> Self {
        let graph = |graph| {
            let (nodes, edges) = (data.node_range(graph), data.edge_range(graph));
            let from_zero = |ends: &[u32]| ends[edges.clone()].iter().map(|node| node - nodes.start as u32).collect();
            OwnedGraph {
                features: data.features.dense_rows(nodes.clone()),
                senders: from_zero(&data.senders),
                receivers: from_zero(&data.receivers),
            }
        };
        Self {
            model,
            device: device.clone().without_autodiff(),
            features: data.features.columns,
            classes: data.class_names.len(),
            labels: data.labels.clone(),
            store: Store::Graphs((0..data.graphs).map(graph).collect()),
        }
    }

    /// The nodes or graphs at these positions. Graphs are joined and prepared anew by each call.
    ///
    /// # Errors
    ///
    /// A position out of range, a device that fails, or a size past its limits.
    pub fn batch(&self, items: &[u32]) -> Result<Batch> {
        let count = self.labels.len();
        ensure!(items.iter().all(|&item| (item as usize) < count), "a batch names an example outside 0..{count}");
        let (inputs, graph) = match &self.store {
            Store::Nodes { features, graph } => {
                let chosen = Segments::new(ids(items, &self.device), count)?;
                (Inputs::Nodes { features: features.clone(), chosen }, graph.clone())
            }
            Store::Graphs(all) => {
                let chosen = items.iter().map(|&item| &all[item as usize]);
                let chosen = chosen.map(|graph| HostGraph::new(&graph.features, &graph.senders, &graph.receivers));
                let GraphBatch { features, edges, graphs, .. } =
                    GraphBatch::from_host(chosen, self.features, &self.device)?;
                (Inputs::Graphs { features, graphs }, Graph::new(self.model, edges, None)?)
            }
        };
        let labels: Vec<_> =
            items.iter().map(|&item| self.labels[item as usize].map_or(MASKED_LABEL, i64::from)).collect();
        Ok(Batch { inputs, graph, labels: Tensor::from_data(labels.as_slice(), &self.device) })
    }

    /// Batches that hold `items` in their order, for evaluation.
    pub(crate) fn batches(&self, items: &[u32]) -> impl Iterator<Item = Result<Batch>> {
        let size = if self.level() == Level::Nodes { usize::MAX } else { EVALUATED_GRAPHS };
        items.chunks(size).map(|items| self.batch(items))
    }

    pub(crate) fn level(&self) -> Level {
        match self.store {
            Store::Nodes { .. } => Level::Nodes,
            Store::Graphs(_) => Level::Graphs,
        }
    }
}

fn ids(ids: &[u32], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(ids, device)
}

/// In the form that takes less memory: a stored entry costs about eight times a dense one.
fn upload(matrix: &SparseMatrix, device: &Device) -> Result<Features> {
    let shape = [matrix.rows, matrix.columns];
    if matrix.values.len().saturating_mul(8) >= matrix.rows.saturating_mul(matrix.columns) {
        return Ok(Tensor::<2>::from_data(TensorData::new(matrix.to_dense(), shape), device).into());
    }
    let values = Tensor::from_data(matrix.values.as_slice(), device);
    Ok(SparseFeatures::new(ids(&matrix.row_ids, device), ids(&matrix.column_ids, device), values, shape)?.into())
}
