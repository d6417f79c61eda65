//! Batches of seeds, with their samples and features.

use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, Random, part, permuted};

use crate::negatives::Negatives;
use crate::{Error, Sample, Sampler, Seeds, Table};

/// Cuts a list of nodes or edges, its *items*, into batches. It is cheap to clone.
///
/// A batch follows from the seed, the epoch and its number, and never from threads or timing.
#[derive(Debug, Clone)]
pub struct Loader {
    sampler: Sampler,
    features: Arc<Table>,
    items: Arc<Items>,
    times: Option<Arc<[i64]>>,
    cuts: Cuts,
    seed: u64,
    is_shuffled: bool,
}

#[derive(Debug)]
enum Items {
    Nodes(Vec<u32>),
    /// With the number of negatives for each pair, if there are any.
    Edges {
        pairs: Vec<[u32; 2]>,
        negatives: Option<(usize, Negatives)>,
    },
    AllNodes,
}

#[derive(Debug, Clone)]
enum Cuts {
    Every(usize),
    /// Where each batch starts, and the last one's end.
    At(Arc<[usize]>),
}

/// One batch in main memory.
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct HostBatch {
    /// The positions of its items in the loader's list, by which to look up their labels.
    pub items: Vec<u32>,
    /// For nodes, its seeds are the items. For edges they are the senders of the items and then of the negatives,
    /// and after those the receivers in the same order.
    pub sample: Sample,
    /// A row for each node of the sample.
    pub features: Table,
    /// A row for each edge of the sample, if the graph has any.
    pub edge_features: Option<Table>,
}

impl Loader {
    /// Batches of these nodes: 1,024 at a time and in their order, unless that is changed.
    ///
    /// # Errors
    ///
    /// A node out of range, features without a row for each node, or a graph that is not plain.
    pub fn nodes(sampler: Sampler, features: impl Into<Arc<Table>>, nodes: Vec<u32>) -> Result<Self, Error> {
        let operation = Operation("Loader::nodes");
        operation.check_ids("nodes", &nodes, sampler.graph.num_nodes())?;
        Self::new(operation, sampler, features.into(), Items::Nodes(nodes))
    }

    /// Batches of these pairs of a sender and a receiver, to be predicted. A batch's sample has no edge between the two
    /// nodes of any of its pairs, in either direction. If both the pairs and the edges have [times](Self::with_times),
    /// those alone decide, and a pair sees the earlier edges between its nodes. If only the nodes have times, a pair's
    /// edges are hidden at its own time alone.
    ///
    /// Each pair comes with so many `negatives`: pairs of two nodes, drawn evenly from those that are neither an edge, at any time,
    /// nor among `pairs`. The reverse of a pair that the graph lacks is none either. They take 8 bytes for each edge.
    ///
    /// # Errors
    ///
    /// Those of [`Loader::nodes`], and negatives where no pair of nodes is left.
    pub fn edges(
        sampler: Sampler,
        features: impl Into<Arc<Table>>,
        pairs: Vec<[u32; 2]>,
        negatives: usize,
    ) -> Result<Self, Error> {
        let (operation, graph) = (Operation("Loader::edges"), &sampler.graph);
        graph.plain(operation.0)?;
        operation.check_ids("pairs", pairs.as_flattened(), graph.num_nodes())?;
        let none_left = || operation.error("every pair of nodes is an edge, so there are no negatives".into());
        let prepare = || Ok((negatives, Negatives::new(graph, &pairs).ok_or_else(none_left)?));
        let negatives = (negatives > 0).then(prepare).transpose()?;
        Self::new(operation, sampler, features.into(), Items::Edges { pairs, negatives })
    }

    /// Every node in order, in batches that each have up to `size` nodes and incoming edges together, or one node.
    ///
    /// With a sampler of all neighbours for one layer, this is a pass of inference in bounded memory.
    ///
    /// # Errors
    ///
    /// Features without a row for each node, or a graph that is not plain.
    pub fn sweep(sampler: Sampler, features: impl Into<Arc<Table>>, size: usize) -> Result<Self, Error> {
        let (graph, mut starts, mut taken) = (&sampler.graph, Vec::new(), usize::MAX);
        let (_, edges) = graph.plain("Loader::sweep")?;
        for node in 0..graph.num_nodes() {
            let own = 1 + edges.neighbors(node as u32).len();
            taken = taken.saturating_add(own);
            if taken > size || node == 0 {
                starts.push(node);
                taken = own;
            }
        }
        starts.push(graph.num_nodes());
        Ok(Self {
            cuts: Cuts::At(starts.into()),
            ..Self::new(Operation("Loader::sweep"), sampler, features.into(), Items::AllNodes)?
        })
    }

    /// Gives each item a time, and draws only edges [before](Seeds::before) it. A negative has the time of its pair.
    ///
    /// # Errors
    ///
    /// Another number of times than of items, or a graph that has none.
    pub fn with_times(self, times: &[i64]) -> Result<Self, Error> {
        self.sampler.check_times(Operation("Loader::with_times"), times, self.num_items())?;
        Ok(Self { times: Some(times.into()), ..self })
    }

    /// So many items a batch. The last batch may have fewer.
    ///
    /// # Errors
    ///
    /// A size of 0.
    pub fn with_batch_size(self, size: usize) -> Result<Self, Error> {
        Operation("Loader::with_batch_size").ensure(size > 0, || "`size` is 0; expected at least 1".into())?;
        Ok(Self { cuts: Cuts::Every(size), ..self })
    }

    /// The seed of all random choices, which is 0 by default.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Takes the items in a new random order in each epoch.
    pub fn shuffled(self) -> Self {
        Self { is_shuffled: true, ..self }
    }

    /// The number of items.
    pub fn num_items(&self) -> usize {
        match &*self.items {
            Items::Nodes(nodes) => nodes.len(),
            Items::Edges { pairs, .. } => pairs.len(),
            Items::AllNodes => self.sampler.graph.num_nodes(),
        }
    }

    /// The number of batches in an epoch.
    pub fn num_batches(&self) -> usize {
        match &self.cuts {
            Cuts::Every(size) => self.num_items().div_ceil(*size),
            Cuts::At(starts) => starts.len() - 1,
        }
    }

    /// One batch of an epoch, or `None` past the last.
    pub fn batch(&self, epoch: u64, number: usize) -> Option<HostBatch> {
        self.sample(epoch, number).map(|drawn| self.gather(drawn))
    }

    /// A batch's items and its sample.
    pub(crate) fn sample(&self, epoch: u64, number: usize) -> Option<(Vec<u32>, Sample)> {
        let (count, key) = (self.num_items(), part(self.seed, epoch));
        let places = (number < self.num_batches()).then(|| match &self.cuts {
            Cuts::Every(size) => number * size..(number + 1).saturating_mul(*size).min(count),
            Cuts::At(starts) => starts[number]..starts[number + 1],
        })?;
        let items = places.map(|place| if self.is_shuffled { permuted(place, count, key) } else { place } as u32);
        Some(self.draw(items.collect(), part(!key, number as u64)))
    }

    /// The batch of the items at these positions, for a loop that chooses them itself. Its random choices follow from
    /// the seed and from the list, in its order.
    ///
    /// # Errors
    ///
    /// A position out of range.
    pub fn batch_of(&self, items: Vec<u32>) -> Result<HostBatch, Error> {
        Operation("Loader::batch_of").check_ids("items", &items, self.num_items())?;
        let key = items.iter().fold(self.seed, |key, &item| part(key, item.into()));
        Ok(self.gather(self.draw(items, key)))
    }

    fn new(operation: Operation, sampler: Sampler, features: Arc<Table>, items: Items) -> Result<Self, Error> {
        operation.check_len("features", features.rows(), sampler.graph.plain(operation.0)?.0.count(), "node")?;
        let (items, cuts) = (Arc::new(items), Cuts::Every(1024));
        let loader = Self { sampler, features, items, times: None, cuts, seed: 0, is_shuffled: false };
        let count = loader.num_items();
        operation.ensure(u32::try_from(count).is_ok(), || format!("{count} items are past the limit of 2³² − 1"))?;
        Ok(loader)
    }

    fn draw(&self, items: Vec<u32>, key: u64) -> (Vec<u32>, Sample) {
        let mut hidden = Vec::new();
        let nodes = match &*self.items {
            Items::AllNodes => items.clone(),
            Items::Nodes(nodes) => items.iter().map(|&item| nodes[item as usize]).collect(),
            Items::Edges { pairs, negatives } => {
                let mut all = Vec::from_iter(items.iter().map(|&item| pairs[item as usize]));
                // By its own time, an edge is too late for its prediction.
                if self.times.is_none() || self.sampler.graph.edges().csr().times.is_none() {
                    hidden.clone_from(&all);
                }
                if let Some((count, negatives)) = negatives {
                    let mut random = Random::new(!key);
                    all.extend((0..items.len() * count).map(|_| negatives.draw(&mut random)));
                }
                let (senders, receivers): (Vec<_>, Vec<_>) = all.into_iter().map(Into::into).unzip();
                [senders, receivers].concat()
            }
        };
        let times = self
            .times
            .as_ref()
            .map(|times| Vec::from_iter(items.iter().cycle().take(nodes.len()).map(|&item| times[item as usize])));
        let seeds = Seeds::new(&nodes, key).predicting(&hidden);
        let sample = self.sampler.sample_checked(times.as_ref().map_or(seeds, |times| seeds.before(times)));
        (items, sample)
    }

    pub(crate) fn gather(&self, (items, sample): (Vec<u32>, Sample)) -> HostBatch {
        let gather = |table: &Table, rows| table.gather_into(rows, |len| burn_scatter_cpu::zeros(0.0, len));
        let edge_features = self.sampler.graph.edges().features().map(|features| gather(features, sample.edges()));
        HostBatch { items, features: gather(&self.features, sample.nodes()), edge_features, sample }
    }
}
