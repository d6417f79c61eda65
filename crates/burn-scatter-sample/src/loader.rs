//! Batches of seeds, with their samples and features.

use std::marker::PhantomData;
use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, part, permuted};

use crate::items::{Contrast, Items};
use crate::negatives::Negatives;
use crate::{EdgeSet, Error, HostBatch, Sample, Sampler, Table, TypedBatch};

/// Cuts a list of nodes or edges, its *items*, into batches. It is cheap to clone.
///
/// A batch follows from the seed, the epoch and its number, and never from threads or timing. A loader of a plain graph
/// gives [`HostBatch`]es. For any other, make a loader whose name ends in `_of`, which gives [`TypedBatch`]es.
#[derive(Debug)]
pub struct Loader<B = HostBatch> {
    sampler: Sampler,
    /// For each set of nodes.
    features: Vec<Arc<Table>>,
    items: Items,
    times: Option<Arc<[i64]>>,
    cuts: Cuts,
    seed: u64,
    is_shuffled: bool,
    batches: PhantomData<fn() -> B>,
}

#[derive(Debug, Clone)]
enum Cuts {
    Every(usize),
    /// Where each batch starts, and the last one's end.
    At(Arc<[usize]>),
}

impl<B> Clone for Loader<B> {
    fn clone(&self) -> Self {
        let Self { sampler, features, items, times, cuts, .. } = self;
        let (sampler, features, items) = (sampler.clone(), features.clone(), items.clone());
        Self { sampler, features, items, times: times.clone(), cuts: cuts.clone(), ..*self }
    }
}

impl Loader {
    /// Batches of these nodes: 1,024 at a time and in their order, unless that is changed.
    ///
    /// # Errors
    ///
    /// A node out of range, features without a row for each node, or a graph that is not plain.
    pub fn nodes(sampler: Sampler, features: impl Into<Arc<Table>>, nodes: Vec<u32>) -> Result<Self, Error> {
        let operation = Operation("Loader::nodes");
        sampler.graph.plain(operation.0)?;
        Self::of_nodes(operation, sampler, 0, nodes)?.with_table(operation, 0, features.into())
    }

    /// Batches of these pairs of a sender and a receiver, to be predicted. A batch's sample has no edge between the two
    /// nodes of any of its pairs, in either direction. If both the pairs and the edges have [times](Self::with_times),
    /// those alone decide, and a pair sees the earlier edges between its nodes. If only the nodes have times, a pair's
    /// edges are hidden at its own time alone.
    ///
    /// Each pair comes with so many `negatives`: pairs of two nodes, drawn evenly from those that are neither an edge nor
    /// among `pairs`. The reverse of a pair that the graph lacks is none either. With times, only the nodes and edges up
    /// to the pair's own time count. They take 8 bytes for each edge, or 16 with times.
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
        let operation = Operation("Loader::edges");
        sampler.graph.plain(operation.0)?;
        Self::of_edges(operation, sampler, 0, pairs, negatives)?.with_table(operation, 0, features.into())
    }

    /// Every node in order, in batches that each have up to `size` nodes and incoming edges together, or one node.
    ///
    /// With a sampler of all neighbours for one layer, this is a pass of inference in bounded memory.
    ///
    /// # Errors
    ///
    /// Features without a row for each node, or a graph that is not plain.
    pub fn sweep(sampler: Sampler, features: impl Into<Arc<Table>>, size: usize) -> Result<Self, Error> {
        let operation = Operation("Loader::sweep");
        sampler.graph.plain(operation.0)?;
        Self::of_all(operation, sampler, 0, size)?.with_table(operation, 0, features.into())
    }
}

impl Loader<TypedBatch> {
    /// [`Loader::nodes`] for nodes of the set with this name. The features are the graph's own.
    ///
    /// # Errors
    ///
    /// An unknown name, or a node out of range.
    pub fn nodes_of(sampler: Sampler, kind: &str, nodes: Vec<u32>) -> Result<Self, Error> {
        let operation = Operation("Loader::nodes_of");
        let kind = sampler.kind(operation, Some(kind))?;
        Self::of_nodes(operation, sampler, kind, nodes)
    }

    /// [`Loader::edges`] for pairs that are to be predicted in the set of edges with this name. A pair's edges are hidden
    /// in every set that joins the two kinds, such as the reverse of this one.
    ///
    /// Between two kinds of node, a negative has the sender of its pair and another receiver of the right kind.
    ///
    /// # Errors
    ///
    /// An unknown name, a node out of range, or negatives where no pair of nodes is left.
    pub fn edges_of(sampler: Sampler, edges: &str, pairs: Vec<[u32; 2]>, negatives: usize) -> Result<Self, Error> {
        let operation = Operation("Loader::edges_of");
        let set = operation.find(edges, sampler.graph.edge_sets().iter().map(EdgeSet::name))?;
        Self::of_edges(operation, sampler, set, pairs, negatives)
    }

    /// [`Loader::sweep`] for the set of nodes with this name.
    ///
    /// # Errors
    ///
    /// An unknown name.
    pub fn sweep_of(sampler: Sampler, kind: &str, size: usize) -> Result<Self, Error> {
        let operation = Operation("Loader::sweep_of");
        let kind = sampler.kind(operation, Some(kind))?;
        Self::of_all(operation, sampler, kind, size)
    }

    /// Gathers these features for the set of nodes with this name, in place of the graph's own.
    ///
    /// # Errors
    ///
    /// An unknown name, or features without a row for each node.
    pub fn with_features(self, kind: &str, features: impl Into<Arc<Table>>) -> Result<Self, Error> {
        let operation = Operation("Loader::with_features");
        let kind = self.sampler.kind(operation, Some(kind))?;
        self.with_table(operation, kind, features.into())
    }
}

impl<B> Loader<B> {
    /// Gives each item a time, and draws only edges [before](crate::Seeds::before) it. A negative has the time of its pair.
    ///
    /// # Errors
    ///
    /// Another number of times than of items, or a graph that has none.
    pub fn with_times(mut self, times: &[i64]) -> Result<Self, Error> {
        self.sampler.check_times(Operation("Loader::with_times"), times, self.num_items())?;
        if let Items::Edges(set, pairs, contrast) = &mut self.items
            && let Contrast::Drawn(..) = contrast
            && let Contrast::Drawn(each, negatives) = std::mem::replace(contrast, Contrast::None)
        {
            let (graph, negatives) = (&self.sampler.graph, Arc::unwrap_or_clone(negatives));
            *contrast =
                Contrast::Drawn(each, negatives.with_times(graph, &graph.edge_sets()[*set], pairs, times).into());
        }
        Ok(Self { times: Some(times.into()), ..self })
    }

    /// Gives a loader of edges your own negatives, in place of drawn ones: equally many for each pair, those of the first
    /// pair first.
    ///
    /// # Errors
    ///
    /// A loader of nodes, a node out of range, or a number of negatives that is no multiple of that of the pairs.
    pub fn with_negatives(mut self, negatives: Vec<[u32; 2]>) -> Result<Self, Error> {
        let operation = Operation("Loader::with_negatives");
        let Items::Edges(set, pairs, contrast) = &mut self.items else {
            return Err(operation.error("the loader is one of nodes; expected one of edges".into()));
        };
        check_pairs(operation, "negatives", &negatives, &self.sampler.graph.edge_sets()[*set])?;
        let uneven = || {
            format!("there are {} negatives for {} pairs; expected equally many for each", negatives.len(), pairs.len())
        };
        operation.ensure(negatives.len().is_multiple_of(pairs.len()), uneven)?;
        *contrast = if negatives.is_empty() { Contrast::None } else { Contrast::Given(negatives.into()) };
        Ok(self)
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
        self.items.len(&self.sampler)
    }

    /// The number of batches in an epoch.
    pub fn num_batches(&self) -> usize {
        match &self.cuts {
            Cuts::Every(size) => self.num_items().div_ceil(*size),
            Cuts::At(starts) => starts.len() - 1,
        }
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

    fn draw(&self, items: Vec<u32>, key: u64) -> (Vec<u32>, Sample) {
        let sample = self.items.sample(&self.sampler, &items, self.times.as_deref(), key);
        (items, sample)
    }

    fn of_nodes(operation: Operation, sampler: Sampler, kind: usize, nodes: Vec<u32>) -> Result<Self, Error> {
        operation.check_ids("nodes", &nodes, sampler.graph.node_sets()[kind].count())?;
        Self::new(operation, sampler, Items::Nodes(kind, nodes.into()))
    }

    fn of_edges(
        operation: Operation,
        sampler: Sampler,
        set: usize,
        pairs: Vec<[u32; 2]>,
        each: usize,
    ) -> Result<Self, Error> {
        let edges = &sampler.graph.edge_sets()[set];
        check_pairs(operation, "pairs", &pairs, edges)?;
        let none_left = || operation.error("every pair of nodes is an edge, so there are no negatives".into());
        let contrast = match each {
            0 => Contrast::None,
            _ => Contrast::Drawn(each, Negatives::new(edges, &pairs).ok_or_else(none_left)?.into()),
        };
        Self::new(operation, sampler, Items::Edges(set, pairs.into(), contrast))
    }

    fn of_all(operation: Operation, sampler: Sampler, kind: usize, size: usize) -> Result<Self, Error> {
        let (nodes, mut starts, mut taken) = (&sampler.graph.node_sets()[kind], Vec::new(), usize::MAX);
        let incoming: Vec<_> =
            sampler.graph.edge_sets().iter().filter(|it| it.node_sets()[1] == nodes.name()).collect();
        for node in 0..nodes.count() {
            let own = 1 + incoming.iter().map(|edges| edges.neighbors(node as u32).len()).sum::<usize>();
            taken = taken.saturating_add(own);
            if taken > size || node == 0 {
                starts.push(node);
                taken = own;
            }
        }
        starts.push(nodes.count());
        Ok(Self { cuts: Cuts::At(starts.into()), ..Self::new(operation, sampler, Items::AllNodes(kind))? })
    }

    fn new(operation: Operation, sampler: Sampler, items: Items) -> Result<Self, Error> {
        let count = items.len(&sampler);
        operation.ensure(u32::try_from(count).is_ok(), || format!("{count} items are past the limit of 2³² − 1"))?;
        let features = sampler.graph.node_sets().iter().map(|nodes| nodes.features().clone()).collect();
        let (times, cuts, batches) = (None, Cuts::Every(1024), PhantomData);
        Ok(Self { sampler, features, items, times, cuts, seed: 0, is_shuffled: false, batches })
    }

    fn with_table(mut self, operation: Operation, kind: usize, features: Arc<Table>) -> Result<Self, Error> {
        operation.check_len("features", features.rows(), self.features[kind].rows(), "node")?;
        self.features[kind] = features;
        Ok(self)
    }
}

impl<B: From<TypedBatch>> Loader<B> {
    /// One batch of an epoch, or `None` past the last.
    pub fn batch(&self, epoch: u64, number: usize) -> Option<B> {
        self.sample(epoch, number).map(|drawn| self.gather(drawn))
    }

    /// The batch of the items at these positions, for a loop that chooses them itself. Its random choices follow from
    /// the seed and from the list, in its order.
    ///
    /// # Errors
    ///
    /// A position out of range.
    pub fn batch_of(&self, items: Vec<u32>) -> Result<B, Error> {
        Operation("Loader::batch_of").check_ids("items", &items, self.num_items())?;
        let key = items.iter().fold(self.seed, |key, &item| part(key, item.into()));
        Ok(self.gather(self.draw(items, key)))
    }

    pub(crate) fn gather(&self, (items, sample): (Vec<u32>, Sample)) -> B {
        TypedBatch::gather(items, sample, &self.features).into()
    }
}

fn check_pairs(operation: Operation, name: &str, pairs: &[[u32; 2]], edges: &EdgeSet) -> Result<(), Error> {
    let nodes = |end: usize| Vec::from_iter(pairs.iter().map(|pair| pair[end]));
    (0..2).try_for_each(|end| operation.check_ids(name, &nodes(end), edges.node_counts()[end]))
}
