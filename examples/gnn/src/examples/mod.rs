//! The nodes, graphs or pairs of nodes of a data set, prepared for one kind of model on one device.

mod batch;
mod links;
mod parcel;
mod sampled;
mod targets;

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::{Edges, Segments};
use burn_scatter_data::{Dataset, Matrix, NodeDataset, SparseMatrix, TuDataset};
use burn_scatter_gnn::{Features, HostGraph, OwnedGraph, SparseFeatures};

use crate::model::{Graph, Level, Model, Task};
pub use batch::Batch;
use batch::Items;
use links::Links;
pub(crate) use parcel::Parcel;
pub(crate) use sampled::Sampled;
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
    /// If pairs of nodes are the examples.
    links: Option<Links>,
}

#[expect(clippy::large_enum_variant, reason = "there is one for a data set")]
enum Store {
    Nodes {
        features: Features,
        graph: Graph,
    },
    Sampled(Sampled),
    /// In main memory, where joining them is cheapest.
    Graphs(Vec<OwnedGraph>),
}

impl Examples {
    /// The nodes of one graph. Only a GCN uses its edge weights.
    ///
    /// # Errors
    ///
    /// A device that fails, or a size past its limits.
    pub fn nodes(data: &NodeDataset, model: Model, device: &Device) -> Result<Self> {
        Self::new(data.clone().into(), model, None, device)
    }

    /// A collection of graphs, without their edge features.
    pub fn graphs(data: &TuDataset, model: Model, device: &Device) -> Self {
        Self::new(data.clone().into(), model, None, device).expect("a collection stays in main memory")
    }

    /// The nodes, or the graphs of a collection. With `fanouts`, one graph stays in main memory, to be sampled.
    pub(crate) fn new(mut data: Dataset, model: Model, fanouts: Option<&[usize]>, device: &Device) -> Result<Self> {
        let mut degrees = vec![data.features.rows()];
        for degree in data.receivers.chunk_by(u32::eq).map(<[u32]>::len) {
            degrees.resize(degrees.len().max(degree + 1), 0);
            (degrees[0], degrees[degree]) = (degrees[0] - 1, degrees[degree] + 1);
        }
        let (features, edge_features) = (data.features.columns(), data.edge_features.as_ref().map(|rows| rows.width));
        let (device, targets) = (device.clone().without_autodiff(), Targets::new(&data));
        let graphs =
            data.graphs().map(|graphs| graphs.map(|[nodes, edges]| owned_graph(&data, nodes, edges)).collect());
        let store = match (graphs, fanouts) {
            (Some(graphs), _) => Store::Graphs(graphs),
            (None, Some(fanouts)) => Store::Sampled(Sampled::new(data, fanouts)?),
            (None, None) => Store::Nodes {
                features: upload(data.features.take(), &device)?,
                graph: whole_graph(&data, model, &device)?,
            },
        };
        Ok(Self { model, device, features, edge_features, degrees, targets, store, links: None })
    }

    /// The examples at these positions. Graphs are joined and prepared anew by each call.
    ///
    /// # Errors
    ///
    /// A position out of range, a device that fails, or a size past its limits.
    pub fn batch(&self, items: &[u32]) -> Result<Batch> {
        let count = self.targets.len();
        ensure!(items.iter().all(|&item| (item as usize) < count), "a batch names an example outside 0..{count}");
        let goal = self.targets.of(items.iter().copied()).goal(&self.device);
        match &self.store {
            Store::Nodes { features, graph } => {
                let items = match &self.links {
                    Some(links) => links.items(links.pairs_of(items), features.dims()[0], &self.device)?,
                    None => Items::Nodes(Segments::new(ids(items, &self.device), count)?),
                };
                Ok(Batch { features: features.clone(), layers: vec![graph.clone()], items, goal: Some(goal) })
            }
            Store::Graphs(all) => Ok(Batch::of_graphs(
                items.iter().map(|&item| &all[item as usize]),
                self.features,
                self.model,
                goal,
                &self.device,
            )?),
            Store::Sampled(_) => bail!("a sampled graph has no batch of given nodes"),
        }
    }

    pub(crate) fn sampled(&self) -> Option<&Sampled> {
        if let Store::Sampled(sampled) = &self.store { Some(sampled) } else { None }
    }

    /// Batches that hold `items` in their order, for evaluation.
    pub(crate) fn batches(&self, items: &[u32]) -> impl Iterator<Item = Result<Batch>> {
        let size = if self.level() == Level::Nodes { usize::MAX } else { EVALUATED_GRAPHS };
        items.chunks(size).map(|items| self.batch(items))
    }

    pub(crate) fn level(&self) -> Level {
        match self.store {
            Store::Nodes { .. } | Store::Sampled(_) => Level::Nodes,
            Store::Graphs(_) => Level::Graphs,
        }
    }

    pub(crate) fn task(&self) -> Task {
        match (&self.links, &self.targets) {
            (Some(_), _) => Task::Link,
            (_, Targets::Classes { .. }) => Task::Classify,
            (_, Targets::Numbers { .. }) => Task::Regress,
        }
    }
}

fn owned_graph(data: &Dataset, nodes: Range<usize>, edges: Range<usize>) -> OwnedGraph {
    let from_zero = |ends: &[u32]| Vec::from_iter(ends[edges.clone()].iter().map(|node| node - nodes.start as u32));
    let (features, senders, receivers) =
        (data.features.dense_rows(nodes.clone()), from_zero(&data.senders), from_zero(&data.receivers));
    let graph = HostGraph::new(&features, &senders, &receivers);
    let rows = data
        .edge_features
        .as_ref()
        .map(|rows| (&rows.values[edges.start * rows.width..edges.end * rows.width], rows.width));
    rows.map_or(graph, |(values, width)| graph.with_edge_features(values, width)).into()
}

fn whole_graph(data: &Dataset, model: Model, device: &Device) -> Result<Graph> {
    let edges = Edges::new(ids(&data.senders, device), ids(&data.receivers, device), data.features.rows())?;
    let weights = data.weights.as_deref().map(|weights| Tensor::from_data(weights, device));
    let rows = data.edge_features.as_ref().map(|rows| matrix(rows.values.clone(), rows.width, device));
    Ok(Graph::new(model, edges, weights, rows)?)
}

fn ids(ids: &[u32], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(ids, device)
}

pub(crate) fn matrix(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), device)
}

fn upload(features: Matrix, device: &Device) -> Result<Features> {
    Ok(match features.in_cheaper_form() {
        Matrix::Dense(dense) => matrix(dense.values, dense.width, device).into(),
        Matrix::Sparse(SparseMatrix { rows, columns, row_ids, column_ids, values, .. }) => {
            let values = Tensor::from_data(values.as_slice(), device);
            SparseFeatures::new(ids(&row_ids, device), ids(&column_ids, device), values, [rows, columns])?.into()
        }
    })
}
