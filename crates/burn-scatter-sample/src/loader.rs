//! Batches of seeds, with their samples and features.

use std::marker::PhantomData;
use std::sync::Arc;

use burn_scatter_graph::internal::{Operation, part, permuted};

use crate::items::{Contrast, Items};
use crate::negatives::Negatives;
use crate::{EdgeSet, Error, HostBatch, Sample, Sampler, Table, TypedBatch};

/// Splits a list of nodes or edges, its *items*, into batches with their samples and features. It is cheap to clone.
///
/// A batch depends only on the random seed, the epoch and the batch number, and never on threads or timing.
///
/// A *plain* graph has one node set and one edge set. For such a graph, use [`nodes`](Self::nodes),
/// [`edges`](Self::edges) or [`sweep`](Self::sweep), which yield [`HostBatch`]es. For any other graph, use the
/// constructors whose names end in `_of`, which yield [`TypedBatch`]es.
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
    /// Creates a loader whose items are `nodes`. By default, it yields them in order, in batches of 1,024.
    ///
    /// # Errors
    ///
    /// A node out of range, features without a row for each node, or a graph that is not plain.
    pub fn nodes(sampler: Sampler, features: impl Into<Arc<Table>>, nodes: Vec<u32>) -> Result<Self, Error> {
        let operation = Operation("Loader::nodes");
        sampler.graph.plain(operation.0)?;
        Self::of_nodes(operation, sampler, 0, nodes)?.with_table(operation, 0, features.into())
    }

    /// Creates a loader for link prediction, whose items are `pairs` of a sender and a receiver.
    ///
    /// A batch must not see the edges that it is to predict, so the loader hides them:
    ///
    /// - If the pairs have no times, the sample has no edge, in either direction, between the two nodes of any pair in
    ///   the batch.
    /// - If both the pairs and the edges have [times](Self::with_times), only the times decide. A pair then sees the
    ///   earlier edges between its two nodes.
    /// - If the pairs and the nodes have times but the edges do not, a pair's edges are hidden only from seeds with
    ///   that pair's time.
    ///
    /// `negatives` is the number of negative examples for each pair. A negative is drawn uniformly from the pairs of
    /// distinct nodes that are neither an edge nor in `pairs`. If one of `pairs` is not an edge of the graph, its
    /// reverse is excluded too. With times, only the nodes and edges up to the pair's own time are considered. To
    /// supply your own negatives, use [`with_negatives`](Self::with_negatives).
    ///
    /// To check negatives, the loader stores 8 bytes for each edge, or 16 with times. Give it a graph without the
    /// validation and test edges.
    ///
    /// # Errors
    ///
    /// The errors of [`Loader::nodes`], or a request for negatives when every pair of nodes is excluded.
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

    /// Creates a loader that visits every node in order. In each batch, the number of seeds plus the number of their
    /// incoming edges is at most `size`. A node that exceeds `size` by itself gets its own batch.
    ///
    /// Use it with the fan-outs `&[Sampler::ALL]` to run inference for one layer in bounded memory.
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
    /// Like [`Loader::nodes`], for nodes of the node set named `kind`. The features come from the graph.
    ///
    /// # Errors
    ///
    /// An unknown name, or a node out of range.
    pub fn nodes_of(sampler: Sampler, kind: &str, nodes: Vec<u32>) -> Result<Self, Error> {
        let operation = Operation("Loader::nodes_of");
        let kind = sampler.kind(operation, Some(kind))?;
        Self::of_nodes(operation, sampler, kind, nodes)
    }

    /// Like [`Loader::edges`], for pairs to predict in the edge set named `edges`. A pair's edges are hidden in every
    /// edge set between the same two kinds of node, such as the reverse of `edges`.
    ///
    /// Between two kinds of node, a negative has the sender of its pair and another receiver of the right kind.
    ///
    /// # Errors
    ///
    /// An unknown name, a node out of range, or a request for negatives when every pair of nodes is excluded.
    pub fn edges_of(sampler: Sampler, edges: &str, pairs: Vec<[u32; 2]>, negatives: usize) -> Result<Self, Error> {
        let operation = Operation("Loader::edges_of");
        let set = operation.find(edges, sampler.graph.edge_sets().iter().map(EdgeSet::name))?;
        Self::of_edges(operation, sampler, set, pairs, negatives)
    }

    /// Like [`Loader::sweep`], for the node set named `kind`.
    ///
    /// # Errors
    ///
    /// An unknown name.
    pub fn sweep_of(sampler: Sampler, kind: &str, size: usize) -> Result<Self, Error> {
        let operation = Operation("Loader::sweep_of");
        let kind = sampler.kind(operation, Some(kind))?;
        Self::of_all(operation, sampler, kind, size)
    }

    /// Uses `features` for the node set named `kind`, instead of the features in the graph.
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
    /// Gives each item a time, and samples only edges and nodes from [before](crate::Seeds::before) that time. A
    /// negative has the time of its pair.
    ///
    /// # Errors
    ///
    /// A number of times that differs from the number of items, or a graph without times.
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

    /// Replaces the random negatives of an edge loader with your own. Every pair must have the same number of
    /// negatives. List those of the first pair, then those of the second, and so on.
    ///
    /// # Errors
    ///
    /// A loader of nodes, a node out of range, or a number of negatives that is not a multiple of the number of pairs.
    pub fn with_negatives(mut self, negatives: Vec<[u32; 2]>) -> Result<Self, Error> {
        let operation = Operation("Loader::with_negatives");
        let Items::Edges(set, pairs, contrast) = &mut self.items else {
            return Err(operation.error("this is a loader of nodes; expected a loader of edges".into()));
        };
        check_pairs(operation, "negatives", &negatives, &self.sampler.graph.edge_sets()[*set])?;
        let uneven = || {
            format!(
                "there are {} negatives for {} pairs; expected the same number per pair",
                negatives.len(),
                pairs.len()
            )
        };
        operation.ensure(negatives.len().is_multiple_of(pairs.len()), uneven)?;
        *contrast = if negatives.is_empty() { Contrast::None } else { Contrast::Given(negatives.into()) };
        Ok(self)
    }

    /// Sets the number of items in a batch. The last batch may have fewer.
    ///
    /// # Errors
    ///
    /// A size of 0.
    pub fn with_batch_size(self, size: usize) -> Result<Self, Error> {
        Operation("Loader::with_batch_size").ensure(size > 0, || "`size` is 0; expected at least 1".into())?;
        Ok(Self { cuts: Cuts::Every(size), ..self })
    }

    /// Sets the random seed, which is 0 by default.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Shuffles the items again in each epoch.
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
    /// Returns batch `number` of an epoch without computing the earlier ones, or `None` past the last batch.
    pub fn batch(&self, epoch: u64, number: usize) -> Option<B> {
        self.sample(epoch, number).map(|drawn| self.gather(drawn))
    }

    /// Returns a batch of the items at the given positions, for a training loop that chooses its own batches. The
    /// sample depends only on the random seed and on `items`, including their order.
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
