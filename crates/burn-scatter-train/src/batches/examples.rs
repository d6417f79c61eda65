//! The examples of a run, kept where their batches are cheapest to make.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::{Device, Tensor};
use burn_scatter::Segments;
use burn_scatter_data::{Dataset, Graph, Labels, Split, Table};
use burn_scatter_gnn::Features;
use burn_scatter_sample::{HostBatch, Loader, Sampler, TypedBatch};

use super::batch::{Batch, Items};
use super::lists::Lists;
use super::parcel::{Parcel, Question};
use super::rows::Rows;
use super::targets::Targets;
use crate::model::{Decoder, Input, Level, Task};
use crate::pairs::{Hidden, Pairs, Sides};

/// How many graphs are evaluated at once, which bounds the memory that it takes.
pub const EVALUATED_GRAPHS: usize = 256;

/// What every step of a run shares. Features are taken as they are, without scaling.
pub struct Examples {
    /// Without autodiff.
    pub(crate) device: Device,
    pub(crate) features: usize,
    /// Whether the features go through a table of embeddings.
    pub(crate) embedded: bool,
    pub(crate) edge_features: Option<usize>,
    /// Whether the edges' features are embedded before the layers take them.
    pub(crate) embeds_edges: bool,
    /// If they are an input: each node's row of the training labels around it.
    pub(crate) votes: Option<Arc<Table>>,
    /// How many nodes have each number of incoming edges, up to the largest.
    pub(crate) degrees: Vec<usize>,
    pub(crate) targets: Targets,
    /// What is added to the outputs for labels of edges.
    pub(crate) offsets: Vec<f32>,
    store: Store,
    /// If pairs of nodes are the examples.
    pub(crate) pairs: Option<Pairs>,
}

#[expect(clippy::large_enum_variant, reason = "there is one for a data set")]
enum Store {
    Whole(Input),
    Sampled(Sampler),
    /// In main memory, where joining them is cheapest.
    Graphs(Vec<Graph>),
    Rows(Rows),
}

impl Store {
    fn of_graph(graph: Arc<Graph>, fanouts: Option<&[usize]>, device: &Device) -> Result<Self> {
        Ok(match fanouts {
            Some(fanouts) => Self::Sampled(Sampler::new(graph, fanouts)),
            None => Self::Whole(Input::of_graph(Arc::unwrap_or_clone(graph), device)?),
        })
    }
}

impl Examples {
    /// The nodes, or the graphs of a collection. With `fanouts`, one graph stays in main memory, to be sampled.
    pub fn new(data: Dataset, fanouts: Option<&[usize]>, device: &Device) -> Result<Self> {
        data.graph.plain("training")?;
        let count = data.graphs().map_or(data.graph.num_nodes(), |graphs| graphs.len());
        let examples = Self::without_store(&data.graph, Targets::new(&data.labels, count), device);
        let graphs = data.graphs().map(|all| all.map(|graph| graph.map_features(Table::densified)).collect());
        let store = match graphs {
            Some::<Result<_, _>>(graphs) => Store::Graphs(graphs?),
            None => {
                Store::of_graph(data.graph.map_features(Table::in_cheaper_form)?.into(), fanouts, &examples.device)?
            }
        };
        Ok(Self { store, ..examples })
    }

    /// The links of a joined graph, or its edges if they have `labels`, and their split.
    pub(crate) fn of_pairs(
        (graph, sides): (Graph, Sides),
        labels: &Labels,
        seed: u64,
        fanouts: Option<&[usize]>,
        device: &Device,
    ) -> Result<(Self, Split)> {
        let (pairs, labels, split) = Pairs::hold_out(graph.map_features(Table::in_cheaper_form)?, sides, labels, seed)?;
        let graph = pairs.snapshots[0].graph.clone();
        let examples = Self::without_store(&graph, Targets::new(&labels, 0), device);
        let store = match (graph.edges().csr().times.is_some(), Store::of_graph(graph, fanouts, &examples.device)?) {
            (true, Store::Sampled(sampler)) => Store::Sampled(sampler.most_recent()?),
            (_, store) => store,
        };
        Ok((Self { store, pairs: Some(pairs), ..examples }, split))
    }

    /// Those of a database. `votes` has a row for each.
    pub(crate) fn of_rows(rows: Rows, targets: Targets, votes: Option<Table>, device: &Device) -> Self {
        Self {
            store: Store::Rows(rows),
            votes: votes.map(Arc::new),
            ..Self::without_store(&Graph::default(), targets, device)
        }
    }

    /// Fits the labels' scale and the classes' shares to the examples that `train`.
    pub(crate) fn adapt(&mut self, train: &[u32], balance: bool) {
        // An edge's outputs are only sums of penalised terms, so they are given the classes' shares.
        let has_edge_labels = self.pairs.as_ref().is_some_and(|pairs| !pairs.are_links);
        self.targets.adapt(train, balance || has_edge_labels);
        self.offsets = if has_edge_labels && !balance { self.targets.trivial_output(train) } else { Vec::new() };
    }

    /// Gives the network these `votes` too.
    pub(crate) fn add_votes(&mut self, votes: Table) -> Result<()> {
        if let Store::Whole(input) = &mut self.store {
            input.votes = Some(Features::from_table(votes.clone(), &self.device)?.into_dense()?);
        }
        self.votes = Some(votes.into());
        Ok(())
    }

    /// Whether the examples are pairs with times.
    pub(crate) fn has_times(&self) -> bool {
        self.pairs.as_ref().is_some_and(|pairs| pairs.snapshots[0].graph.edges().csr().times.is_some())
    }

    fn without_store(graph: &Graph, targets: Targets, device: &Device) -> Self {
        let (edges, mut degrees) = (graph.edges(), vec![0]);
        for degree in (0..graph.num_nodes() as u32).map(|node| edges.neighbors(node).len()) {
            degrees.resize(degrees.len().max(degree + 1), 0);
            degrees[degree] += 1;
        }
        let (features, edge_features) = (graph.features().width(), edges.features().map(|rows| rows.width()));
        let (device, store) = (device.clone().without_autodiff(), Store::Graphs(Vec::new()));
        Self {
            device,
            features,
            embedded: false,
            edge_features,
            embeds_edges: false,
            votes: None,
            degrees,
            targets,
            offsets: Vec::new(),
            store,
            pairs: None,
        }
    }

    /// The nodes or graphs at these positions. Graphs are joined anew by each call.
    pub fn batch(&self, items: &[u32]) -> Result<Batch> {
        let (count, device) = (self.targets.len(), &self.device);
        ensure!(items.iter().all(|&item| (item as usize) < count), "a batch names an example outside 0..{count}");
        let goal = Some(self.targets.of(items).goal(device));
        match &self.store {
            Store::Whole(input) if self.pairs.is_none() => {
                let items = Items::Nodes(Segments::new(Tensor::from_data(items, device), count)?);
                Ok(Batch { input: input.clone(), own: None, lookups: self.all_rows(1), items, goal })
            }
            Store::Graphs(all) => Batch::of_graphs(items.iter().map(|&item| &all[item as usize]), goal, device),
            _ => bail!("a batch of given nodes needs a graph that is not sampled"),
        }
    }

    /// Batches that hold `items` in their order, for evaluation.
    pub(crate) fn batches(&self, items: &[u32]) -> impl Iterator<Item = Result<Batch>> {
        let size = if self.level() == Level::Nodes { usize::MAX } else { EVALUATED_GRAPHS };
        items.chunks(size).map(|items| self.batch(items))
    }

    /// What an epoch of pairs in a whole graph trains on: some edges, which are hidden from the graph.
    pub(crate) fn hidden_pairs(&self, seed: u64, epoch: usize) -> Result<Batch> {
        let (Store::Whole(Input { features, .. }), Some((all, decoder))) =
            (&self.store, self.pairs.as_ref().zip(self.decoder()))
        else {
            bail!("the examples are not pairs of a whole graph")
        };
        let (shown, hidden) = all.hide(seed, epoch)?;
        let (targets, pairs, own) = match hidden {
            Hidden::Links(pairs) => (Targets::of_pairs(pairs.len() / 2), pairs, None),
            Hidden::Examples(items) => (self.targets.of(&items), all.ends_of(&items), Some(features.clone())),
        };
        let items = Items::Pairs(Decoder::edges(&pairs, shown.num_nodes(), &self.device)?, decoder);
        let input = Input { features: features.clone(), ..Input::of_graph(shown, &self.device)? };
        let lookups = self.all_rows(1 + usize::from(own.is_some()));
        Ok(Batch { input, own, lookups, items, goal: Some(targets.goal(&self.device)) })
    }

    /// Of the graphs at these positions.
    pub(crate) fn parcel_of_graphs(&self, items: &[u32]) -> Result<Parcel> {
        let Store::Graphs(all) = &self.store else { bail!("the examples are not graphs") };
        let graphs = items.iter().map(|&item| all[item as usize].clone()).collect();
        Ok(Parcel::of_graphs(graphs, self.targets.of(items)))
    }

    /// Of the sources of these links between two kinds. Its random choices follow from `key`.
    pub(crate) fn parcel_of_lists(&self, items: &[u32], key: u64) -> Result<Parcel> {
        let (Store::Sampled(sampler), Some(pairs)) = (&self.store, &self.pairs) else {
            bail!("the examples are not sampled links")
        };
        let sources: Vec<_> = pairs.ends_of(items).into_iter().map(|[source, _]| source).collect();
        let (batch, lists) = Lists::draw(sampler, &pairs.snapshots[0], &sources, key)?;
        Parcel::sampled(batch, Question::Lists(lists), self.embedded, None)
    }

    /// The graph, if it is sampled.
    pub(crate) fn sampled(&self) -> Option<&Arc<Graph>> {
        if let Store::Sampled(sampler) = &self.store { Some(sampler.graph()) } else { None }
    }

    /// The database, if the examples are its rows.
    pub(crate) fn rows(&self) -> Option<&Rows> {
        if let Store::Rows(rows) = &self.store { Some(rows) } else { None }
    }

    /// Of a batch from the [loader](Rows::loader) of these `items`.
    pub(crate) fn parcel_of_rows(&self, batch: TypedBatch, items: &[u32], has_labels: bool) -> Result<Parcel> {
        let items: Vec<_> = batch.items.iter().map(|&at| items[at as usize]).collect();
        let votes = self.votes.as_ref().map(|votes| votes.gather(&items)).transpose()?;
        let tables = self.rows().context("the examples are not rows of a database")?.complete(batch)?;
        Ok(Parcel::of_rows(tables, votes, has_labels.then(|| self.targets.of(&items))))
    }

    /// Of these nodes or edges, or of these links with a negative each.
    pub(crate) fn loader(&self, items: &[u32], batch_size: usize, seed: u64) -> Result<Loader> {
        let Store::Sampled(sampler) = &self.store else { bail!("the graph is not sampled") };
        let features = sampler.graph().features().clone();
        let loader = match &self.pairs {
            Some(pairs) => {
                let loader = Loader::edges(sampler.clone(), features, pairs.ends_of(items), pairs.are_links.into())?;
                pairs.times_of(items).iter().try_fold(loader, |loader, times| loader.with_times(times))
            }
            None => Loader::nodes(sampler.clone(), features, items.to_vec()),
        };
        Ok(loader?.with_batch_size(batch_size)?.with_seed(seed).shuffled())
    }

    /// Of a batch from the [`loader`](Self::loader) of these `items`.
    pub(crate) fn parcel(&self, batch: HostBatch, items: &[u32]) -> Result<Parcel> {
        let targets = || self.targets.of(&Vec::from_iter(batch.items.iter().map(|&at| items[at as usize])));
        let question = match (self.task(), self.decoder()) {
            (Task::Link, decoder) => {
                Question::Pairs(decoder.context("links have a decoder")?, Targets::of_pairs(batch.items.len()))
            }
            (_, Some(decoder)) => Question::Pairs(decoder, targets()),
            (_, None) => Question::Nodes(Some(targets())),
        };
        Parcel::sampled(batch, question, self.embedded, self.votes.as_deref())
    }

    /// `None` unless the examples are pairs.
    pub(crate) fn decoder(&self) -> Option<Decoder> {
        let Pairs { sides, are_links, .. } = self.pairs.as_ref()?;
        Some(Decoder::new((!are_links).then(|| self.targets.width()), sides.has_two_kinds(), sides.is_directed))
    }

    pub(crate) fn level(&self) -> Level {
        if let Store::Graphs(_) = self.store { Level::Graphs } else { Level::Nodes }
    }

    pub(crate) fn task(&self) -> Task {
        match &self.pairs {
            Some(Pairs { are_links: true, .. }) => Task::Link,
            _ if self.targets.are_classes() => Task::Classify,
            _ => Task::Regress,
        }
    }

    /// So many lookups of a row for every feature, if there is a table.
    fn all_rows(&self, lookups: usize) -> Vec<Vec<u32>> {
        let rows = |at: usize| (at * self.features..(at + 1) * self.features).map(|row| row as u32).collect();
        (0..lookups).filter(|_| self.embedded).map(rows).collect()
    }
}
