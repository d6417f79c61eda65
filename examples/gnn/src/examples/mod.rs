//! The nodes, graphs or pairs of nodes of a data set, prepared for one kind of model on one device.

mod batch;
mod links;
mod targets;

use std::ops::Range;

use anyhow::{Result, ensure};
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::{Edges, Segments};
use burn_scatter_data::{Dataset, NodeDataset, SparseMatrix, TuDataset};
use burn_scatter_gnn::{Features, GraphBatch, HostGraph, SparseFeatures};

use crate::model::{Graph, Level, Model, Task};
pub use batch::Batch;
use batch::Items;
use links::Links;
pub(crate) use targets::{Goal, LabelScale, Targets};

/// How many graphs are evaluated at once, which bounds the memory that it takes.
const EVALUATED_GRAPHS: usize = 256;

/// What every step of a run shares. Features are taken as they are, without scaling.
pub struct Examples {
    pub(crate) model: Model,
    /// Without autodiff.
    pub(crate) device: Device,
    pub(crate) features: usize,
    pub(crate) edge_features: Option<usize>,
    /// How many nodes have each number of incoming edges, up to the largest.
    pub(crate) degrees: Vec<usize>,
    pub(crate) targets: Targets,
    store: Store,
}

#[expect(clippy::large_enum_variant, reason = "there is one for a data set")]
enum Store {
    Nodes {
        features: Features,
        graph: Graph,
        /// If pairs of nodes are the examples.
        links: Option<Links>,
    },
    /// In main memory, where joining them is cheapest.
    Graphs(Vec<OwnedGraph>),
}

struct OwnedGraph {
    features: Vec<f32>,
    senders: Vec<u32>,
    receivers: Vec<u32>,
    edge_features: Vec<f32>,
}

impl Examples {
    /// The nodes of one graph. Only a GCN uses its edge weights.
    ///
    /// # Errors
    ///
    /// A device that fails, or a size past its limits.
    pub fn nodes(data: &NodeDataset, model: Model, device: &Device) -> Result<Self> {
        Self::new(&data.clone().into(), model, device)
    }

    /// A collection of graphs, without their edge features.
    pub fn graphs(data: &TuDataset, model: Model, device: &Device) -> Self {
        Self::new(&data.clone().into(), model, device).expect("a collection stays in main memory")
    }

    /// The nodes, or the graphs of a collection.
    pub(crate) fn new(data: &Dataset, model: Model, device: &Device) -> Result<Self> {
        let device = device.clone().without_autodiff();
        let store = if let Some(graphs) = data.graphs() {
            Store::Graphs(graphs.map(|[nodes, edges]| OwnedGraph::new(data, nodes, edges)).collect())
        } else {
            let (features, graph) = (upload(&data.features, &device)?, whole_graph(data, model, &device)?);
            Store::Nodes { features, graph, links: None }
        };
        let mut degrees = vec![data.features.rows];
        for degree in data.receivers.chunk_by(u32::eq).map(<[u32]>::len) {
            degrees.resize(degrees.len().max(degree + 1), 0);
            (degrees[0], degrees[degree]) = (degrees[0] - 1, degrees[degree] + 1);
        }
        let (features, edge_features) = (data.features.columns, data.edge_features.as_ref().map(|rows| rows.width));
        Ok(Self { model, device, features, edge_features, degrees, targets: Targets::new(data), store })
    }

    /// The examples at these positions. Graphs are joined and prepared anew by each call.
    ///
    /// # Errors
    ///
    /// A position out of range, a device that fails, or a size past its limits.
    pub fn batch(&self, items: &[u32]) -> Result<Batch> {
        let count = self.targets.len();
        ensure!(items.iter().all(|&item| (item as usize) < count), "a batch names an example outside 0..{count}");
        let goal = self.targets.goal(items, &self.device);
        match &self.store {
            Store::Nodes { features, graph, links } => {
                let items = match links {
                    Some(links) => links.items(items.iter().map(|&item| links.pairs[item as usize]), &self.device)?,
                    None => Items::Nodes(Segments::new(ids(items, &self.device), count)?),
                };
                Ok(Batch { features: features.clone(), graph: graph.clone(), items, goal })
            }
            Store::Graphs(all) => {
                let chosen = items.iter().map(|&item| all[item as usize].on_host(self.edge_features));
                let GraphBatch { features, edges, graphs, edge_features, .. } =
                    GraphBatch::from_host(chosen, self.features, &self.device)?;
                let graph = Graph::new(self.model, edges, None, edge_features)?;
                Ok(Batch { features: features.into(), graph, items: Items::Graphs(graphs), goal })
            }
        }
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

    pub(crate) fn task(&self) -> Task {
        match (&self.store, &self.targets) {
            (Store::Nodes { links: Some(_), .. }, _) => Task::Link,
            (_, Targets::Classes { .. }) => Task::Classify,
            (_, Targets::Numbers { .. }) => Task::Regress,
        }
    }
}

impl OwnedGraph {
    fn new(data: &Dataset, nodes: Range<usize>, edges: Range<usize>) -> Self {
        let from_zero = |ends: &[u32]| ends[edges.clone()].iter().map(|node| node - nodes.start as u32).collect();
        let rows =
            data.edge_features.as_ref().map(|rows| &rows.values[edges.start * rows.width..edges.end * rows.width]);
        Self {
            features: data.features.dense_rows(nodes.clone()),
            senders: from_zero(&data.senders),
            receivers: from_zero(&data.receivers),
            edge_features: rows.unwrap_or_default().to_vec(),
        }
    }

    fn on_host(&self, edge_features: Option<usize>) -> HostGraph<'_> {
        let graph = HostGraph::new(&self.features, &self.senders, &self.receivers);
        edge_features.map_or(graph, |width| graph.with_edge_features(&self.edge_features, width))
    }
}

fn whole_graph(data: &Dataset, model: Model, device: &Device) -> Result<Graph> {
    let edges = Edges::new(ids(&data.senders, device), ids(&data.receivers, device), data.features.rows)?;
    let weights = data.weights.as_deref().map(|weights| Tensor::from_data(weights, device));
    let rows = data.edge_features.as_ref().map(|rows| matrix(rows.values.clone(), rows.width, device));
    Ok(Graph::new(model, edges, weights, rows)?)
}

fn ids(ids: &[u32], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(ids, device)
}

fn matrix(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// In the form that takes less memory: a stored entry costs about eight times a dense one.
fn upload(features: &SparseMatrix, device: &Device) -> Result<Features> {
    let SparseMatrix { rows, columns, row_ids, column_ids, values, .. } = features;
    if values.len().saturating_mul(8) >= rows.saturating_mul(*columns) {
        return Ok(Tensor::<2>::from_data(TensorData::new(features.to_dense(), [*rows, *columns]), device).into());
    }
    let values = Tensor::from_data(values.as_slice(), device);
    Ok(SparseFeatures::new(ids(row_ids, device), ids(column_ids, device), values, [*rows, *columns])?.into())
}
