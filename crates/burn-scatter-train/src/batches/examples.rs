//! The examples of a run, kept where their batches are cheapest to make.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use burn::tensor::{Device, Tensor};
use burn_scatter::Segments;
use burn_scatter_data::{Dataset, Direction, Graph, Split, Table};
use burn_scatter_gnn::DeviceGraph;
use burn_scatter_sample::{HostBatch, Loader, Sampler};

use super::batch::{Batch, Items, matrix, two_classes};
use super::links::Links;
use super::parcel::Parcel;
use super::targets::Targets;
use crate::model::{Input, Level, LinkEnds, Task};

/// How many graphs are evaluated at once, which bounds the memory that it takes.
const EVALUATED_GRAPHS: usize = 256;

/// What every step of a run shares. Features are taken as they are, without scaling.
pub struct Examples {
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
    Whole(Input),
    Sampled(Sampler),
    /// In main memory, where joining them is cheapest.
    Graphs(Vec<Graph>),
}

impl Examples {
    /// The nodes, or the graphs of a collection. With `fanouts`, one graph stays in main memory, to be sampled.
    pub fn new(data: Dataset, fanouts: Option<&[usize]>, device: &Device) -> Result<Self> {
        let ((nodes, edges), mut degrees) = (data.graph.plain("training")?, vec![0]);
        for degree in (0..nodes.count() as u32).map(|node| edges.neighbors(node).len()) {
            degrees.resize(degrees.len().max(degree + 1), 0);
            degrees[degree] += 1;
        }
        let (features, edge_features) = (nodes.features().width(), edges.features().map(|rows| rows.width()));
        let (device, targets) = (device.clone().without_autodiff(), Targets::new(&data));
        let graphs = data.graphs().map(|all| all.map(|graph| graph.map_features(Table::densified)).collect());
        let cheaper = || data.graph.map_features(Table::in_cheaper_form);
        let store = match (graphs, fanouts) {
            (Some::<Result<_, _>>(graphs), _) => Store::Graphs(graphs?),
            (None, Some(fanouts)) => Store::Sampled(Sampler::new(cheaper()?, fanouts)),
            (None, None) => {
                let graph = DeviceGraph::new(cheaper()?, &device)?;
                Store::Whole(Input { features: graph.features(), edges: vec![graph.edges().clone()], graphs: None })
            }
        };
        Ok(Self { device, features, edge_features, degrees, targets, store, links: None })
    }

    /// Pairs of nodes, and their split.
    pub(crate) fn links(
        mut data: Dataset,
        direction: Direction,
        seed: u64,
        fanouts: Option<&[usize]>,
        device: &Device,
    ) -> Result<(Self, Split)> {
        let (links, targets, split) = Links::hold_out(&mut data.graph, direction, seed, fanouts.is_some())?;
        Ok((Self { targets, links: Some(links), ..Self::new(data, fanouts, device)? }, split))
    }

    /// The examples at these positions. Graphs are joined anew by each call.
    pub fn batch(&self, items: &[u32]) -> Result<Batch> {
        let (count, device) = (self.targets.len(), &self.device);
        ensure!(items.iter().all(|&item| (item as usize) < count), "a batch names an example outside 0..{count}");
        let goal = Some(self.targets.of(items.iter().copied()).goal(device));
        match &self.store {
            Store::Whole(input) => {
                let items = match &self.links {
                    Some(links) => links.items(&links.pairs_of(items), input.features.dims()[0], device)?,
                    None => Items::Nodes(Segments::new(Tensor::from_data(items, device), count)?),
                };
                Ok(Batch { input: input.clone(), items, goal })
            }
            Store::Graphs(all) => Batch::of_graphs(items.iter().map(|&item| &all[item as usize]), goal, device),
            Store::Sampled(_) => bail!("a sampled graph has no batch of given nodes"),
        }
    }

    /// Batches that hold `items` in their order, for evaluation.
    pub(crate) fn batches(&self, items: &[u32]) -> impl Iterator<Item = Result<Batch>> {
        let size = if self.level() == Level::Nodes { usize::MAX } else { EVALUATED_GRAPHS };
        items.chunks(size).map(|items| self.batch(items))
    }

    /// What an epoch of links in a whole graph trains on.
    pub(crate) fn hidden_links(&self, seed: u64, epoch: usize) -> Result<Batch> {
        let (Store::Whole(input), Some(links)) = (&self.store, &self.links) else { bail!("these are no links") };
        links.hidden(input.features.clone(), seed, epoch, &self.device)
    }

    /// Of the graphs at these positions.
    pub(crate) fn parcel_of_graphs(&self, items: &[u32]) -> Result<Parcel> {
        let Store::Graphs(all) = &self.store else { bail!("these are no graphs") };
        let graphs = items.iter().map(|&item| all[item as usize].clone()).collect();
        Ok(Parcel::Graphs(graphs, self.targets.of(items.iter().copied())))
    }

    /// The graph, if it is sampled.
    pub(crate) fn sampled(&self) -> Option<&Arc<Graph>> {
        if let Store::Sampled(sampler) = &self.store { Some(sampler.graph()) } else { None }
    }

    /// Of these nodes, or of these edges with a negative each.
    pub(crate) fn loader(&self, items: &[u32], batch_size: usize, seed: u64) -> Result<Loader> {
        let Store::Sampled(sampler) = &self.store else { bail!("the graph is not sampled") };
        let features = sampler.graph().features().clone();
        let loader = match &self.links {
            Some(links) => Loader::edges(sampler.clone(), features, links.pairs_of(items), 1),
            None => Loader::nodes(sampler.clone(), features, items.to_vec()),
        };
        Ok(loader?.with_batch_size(batch_size)?.with_seed(seed).shuffled())
    }

    /// Of a batch from the [`loader`](Self::loader) of these `items`.
    pub(crate) fn parcel(&self, batch: HostBatch, items: &[u32]) -> Parcel {
        let targets = match self.links {
            Some(_) => Targets::of_pairs(batch.items.len()),
            None => self.targets.of(batch.items.iter().map(|&at| items[at as usize])),
        };
        Parcel::Sampled { batch, targets: Some(targets), links: self.has_directed_links() }
    }

    /// From a network's output for all nodes to a row for each of these examples.
    pub(crate) fn choose(&self, outputs: &Table, items: &[u32]) -> Result<Tensor<2>> {
        let rows = |nodes| anyhow::Ok(matrix(outputs.gather(nodes)?.into_dense(), outputs.width(), &self.device));
        let Some(links) = &self.links else { return rows(items) };
        let (senders, receivers): (Vec<_>, Vec<_>) = links.pairs_of(items).into_iter().map(Into::into).unzip();
        let ends = [senders, receivers].concat();
        Ok(two_classes(LinkEnds::logits(rows(&ends)?, links.is_directed)))
    }

    /// `None` unless the examples are links.
    pub(crate) fn has_directed_links(&self) -> Option<bool> {
        self.links.as_ref().map(|links| links.is_directed)
    }

    pub(crate) fn level(&self) -> Level {
        if let Store::Graphs(_) = self.store { Level::Graphs } else { Level::Nodes }
    }

    pub(crate) fn task(&self) -> Task {
        match (&self.links, &self.targets) {
            (Some(_), _) => Task::Link,
            (_, Targets::Classes { .. }) => Task::Classify,
            (_, Targets::Numbers { .. }) => Task::Regress,
        }
    }
}
