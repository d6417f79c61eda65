//! Edges with all that they carry.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Int, Tensor};
use burn_scatter::{Edges, Reduce, Relations, Result, Segments};

use super::{GatGraph, GcnGraph, Norm, Sibling};
use crate::arguments::{Argument, or_panic, plain_unless_tracked};
use crate::messages::message_factors;

/// Edges on a device, with optional weights, features, relations and a mask. It is the graph argument of every
/// [`Conv`](crate::Conv).
///
/// The list builds a [`GcnGraph`] or a [`GatGraph`] when a layer first needs one, and caches it. Clones are cheap and
/// share the cache, so create the list once and reuse it for all layers and training steps.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{Aggregation, EdgeList};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 0, 1], &device), Tensor::from_data([1, 1, 2], &device), 3)?;
/// let list = EdgeList::new(edges).undirected(Aggregation::Sum)?.with_self_loops()?;
/// assert_eq!(list.in_degrees()?.try_into_vec_as::<f32>()?, [2.0, 3.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct EdgeList {
    ends: Ends,
    weights: Option<Tensor<1>>,
    features: Option<Tensor<2>>,
    mask: Option<Tensor<1>>,
    relations: Option<Arc<Related>>,
    forms: Arc<Forms>,
}

/// The edges, by which nodes their receivers are.
#[derive(Clone, Debug)]
pub enum Ends {
    /// The senders, unless a layer is given others.
    One(Edges),
    Two(Edges),
    /// The first nodes of their kind.
    Block(Sibling),
}

#[derive(Debug, Default)]
struct Forms {
    /// A block as it was drawn, which a GCN and a GAT never need on the device.
    plain: OnceLock<Result<Edges>>,
    /// For each `Norm`.
    normalized: [OnceLock<Result<GcnGraph>>; 5],
    looped: OnceLock<Result<GatGraph>>,
}

#[derive(Debug)]
struct Related {
    ids: Tensor<1, Int>,
    from_nodes: Relations,
    /// With each edge as a sender of its own.
    from_edges: OnceLock<Result<Relations>>,
}

impl EdgeList {
    /// Edges without weights.
    pub fn new(edges: Edges) -> Self {
        let has_one_set = edges.senders().num_slots() == edges.receivers().num_slots();
        Self::from_parts(if has_one_set { Ends::One(edges) } else { Ends::Two(edges) }, None, None)
    }

    /// Creates a list in which edge `e` has the weight `weights[e]`.
    ///
    /// # Errors
    ///
    /// Weights with the wrong length or device.
    pub fn weighted(edges: Edges, weights: Tensor<1>) -> Result<Self> {
        let weights = Argument { operation: "EdgeList::weighted", name: "weights" }.of_edges(weights, &edges)?;
        Ok(Self { weights: Some(weights), ..Self::new(edges) })
    }

    /// Gives edge `e` the features `features[e]`. Methods such as [`merged`](Self::merged) treat features as they treat
    /// weights.
    ///
    /// # Errors
    ///
    /// Features with the wrong number of rows or device.
    pub fn with_features(self, features: Tensor<2>) -> Result<Self> {
        let argument = Argument { operation: "EdgeList::with_features", name: "features" };
        let edges = self.plain()?;
        argument.check_shape(features.dims(), [edges.len(), features.dims()[1]], "with a row for each edge")?;
        argument.check_device(&features.device(), &edges.device(), "the edges")?;
        Ok(Self { features: Some(plain_unless_tracked(features)), ..self })
    }

    /// Makes every layer multiply the message of edge `e` by `mask[e]` before aggregation. Gradients flow to the mask.
    ///
    /// The mask does not affect normalisation. A GCN's degrees, a softmax and the count of a mean still include an edge
    /// whose factor is 0. A self-loop that a layer adds has the factor of the node's last existing loop, or 1 if it has
    /// none.
    ///
    /// # Errors
    ///
    /// A mask with the wrong length or device.
    pub fn with_mask(self, mask: Tensor<1>) -> Result<Self> {
        let mask = Argument { operation: "EdgeList::with_mask", name: "mask" }.of_edges(mask, self.plain()?)?;
        // Burn can neither join nor broadcast an empty tensor.
        Ok(Self { mask: (mask.dims() != [0]).then_some(mask), ..self })
    }

    /// Assigns edge `e` to the relation `relations[e]`, for an [`RgcnConv`](crate::RgcnConv). `count` is the number of
    /// relations.
    ///
    /// # Errors
    ///
    /// The errors of [`Relations::new`].
    pub fn with_relations(self, relations: Tensor<1, Int>, count: usize) -> Result<Self> {
        let from_nodes = Relations::new(self.plain()?, relations.clone(), count)?;
        Ok(Self { relations: Some(Related { ids: relations, from_nodes, from_edges: OnceLock::new() }.into()), ..self })
    }

    /// The mask, `[edges]`, if one was given and there are edges.
    pub fn mask(&self) -> Option<Tensor<1>> {
        self.mask.clone()
    }

    /// Returns the normalised graph for a GCN. The result is cached, unless the weights need a gradient.
    ///
    /// # Errors
    ///
    /// The errors of [`GcnGraph::weighted`], or of [`GcnGraph::bipartite`] if the edges are between two sets of nodes.
    pub fn normalized(&self) -> Result<GcnGraph> {
        self.normalized_for(false, Norm::Looped)
    }

    /// Returns the graph for GAT and GATv2. It has self-loops, unless the edges are between two sets of nodes.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn looped(&self) -> Result<GatGraph> {
        self.looped_for(false)
    }

    /// The features, `[edges, F]`, if any were given.
    pub fn features(&self) -> Option<Tensor<2>> {
        self.features.clone()
    }

    /// The edges.
    ///
    /// # Panics
    ///
    /// If the edges are a sampled block that exceeds the device's limits. A block is moved to the device on first use.
    pub fn edges(&self) -> &Edges {
        or_panic(self.plain())
    }

    /// The weights, `[edges]`, if any were given.
    pub fn weights(&self) -> Option<Tensor<1>> {
        self.weights.clone()
    }

    /// The number of incoming edges of each node, or the sum of their weights if they have any, of shape `[receivers]`.
    /// In a sample, each edge is multiplied by its sampling weight.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn in_degrees(&self) -> Result<Tensor<1>> {
        self.degrees(self.plain()?.receivers())
    }

    /// The number of outgoing edges of each node, or the sum of their weights if they have any, of shape `[senders]`.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn out_degrees(&self) -> Result<Tensor<1>> {
        self.degrees(self.plain()?.senders())
    }

    fn degrees(&self, ends: &Segments) -> Result<Tensor<1>> {
        match message_factors(self.plain()?, self.weights(), Reduce::Sum) {
            Some(weights) => ends.reduce(weights, 0, Reduce::Sum),
            None => Ok(ends.counts().float()),
        }
    }

    pub(crate) fn from_parts(ends: Ends, weights: Option<Tensor<1>>, features: Option<Tensor<2>>) -> Self {
        Self { ends, weights, features, mask: None, relations: None, forms: Arc::default() }
    }

    pub(crate) fn plain(&self) -> Result<&Edges> {
        match &self.ends {
            Ends::One(edges) | Ends::Two(edges) => Ok(edges),
            Ends::Block(block) => self.forms.plain.get_or_init(|| block.drawn()).as_ref().map_err(Clone::clone),
        }
    }

    /// Other edges between the same nodes.
    pub(super) fn changed(
        &self,
        edges: Edges,
        weights: Option<Tensor<1>>,
        features: Option<Tensor<2>>,
    ) -> Result<Self> {
        if self.mask.is_some() || self.relations.is_some() {
            let argument = Argument { operation: "EdgeList", name: "self" };
            return Err(argument.value_error(
                "a list with a mask or relations",
                "a list without them. Add them after changing the edges",
            ));
        }
        let ends = if let Ends::One(_) = self.ends { Ends::One(edges) } else { Ends::Two(edges) };
        Ok(Self::from_parts(ends, weights, features))
    }

    /// Some of the edges, at these positions, with all that they carry.
    pub(super) fn picked(&self, edges: Edges, positions: &Segments) -> Result<Self> {
        let pick = |values: Option<Tensor<1>>| values.map(|values| positions.select(values, 0)).transpose();
        let edges =
            pick(self.plain()?.sampling_weights())?.into_iter().try_fold(edges, Edges::with_sampling_weights)?;
        let features = self.features().map(|rows| positions.select(rows, 0)).transpose()?;
        let list = Self::from_parts(Ends::One(edges), pick(self.weights())?, features);
        let list = pick(self.mask())?.into_iter().try_fold(list, Self::with_mask)?;
        self.relations.iter().try_fold(list, |list, related| {
            list.with_relations(positions.select(related.ids.clone(), 0)?, related.from_nodes.count())
        })
    }

    pub(crate) fn ends(&self) -> &Ends {
        &self.ends
    }

    /// The number of senders, and of receivers.
    pub(crate) fn node_counts(&self) -> [usize; 2] {
        match &self.ends {
            Ends::One(edges) | Ends::Two(edges) => [edges.senders().num_slots(), edges.receivers().num_slots()],
            Ends::Block(block) => [block.host().num_senders(), block.host().num_receivers()],
        }
    }

    /// Between two sets of nodes there is one way to normalise.
    pub(crate) fn normalized_for(&self, has_receivers: bool, norm: Norm) -> Result<GcnGraph> {
        self.normalized_as(if self.has_two_sets(has_receivers) && norm != Norm::Raw { Norm::Bipartite } else { norm })
    }

    /// The form for a model that takes several steps along the same edges.
    pub(crate) fn normalized_whole(&self, operation: &'static str, norm: Norm) -> Result<GcnGraph> {
        self.check_whole(operation).and_then(|()| self.normalized_as(norm))
    }

    pub(crate) fn check_whole(&self, operation: &'static str) -> Result<()> {
        let (argument, expected) = (Argument { operation, name: "edges" }, "a whole graph of one set of nodes");
        match self.ends {
            Ends::One(_) => Ok(()),
            _ => Err(argument.value_error("sampled, or between two sets", expected)),
        }
    }

    fn normalized_as(&self, norm: Norm) -> Result<GcnGraph> {
        let make = || match (&self.ends, norm, self.weights()) {
            (Ends::Block(block), ..) => GcnGraph::of_block(block, norm),
            (_, Norm::Bipartite, weights) => GcnGraph::bipartite(self.plain()?, weights),
            (_, Norm::AsGiven, weights) => GcnGraph::as_given(self.plain()?, weights),
            (_, Norm::Looped, Some(weights)) => GcnGraph::weighted(self.plain()?, weights),
            (_, Norm::Looped, None) => GcnGraph::new(self.plain()?),
            (_, Norm::Improved | Norm::Raw, weights) => GcnGraph::build("EdgeList", self.plain()?, weights, norm),
        };
        // A backward pass uses up what Burn recorded of the normalisation.
        match self.weights.as_ref().is_some_and(Tensor::is_tracked) {
            true => make(),
            false => self.forms.normalized[norm as usize].get_or_init(make).clone(),
        }
    }

    pub(crate) fn looped_for(&self, has_receivers: bool) -> Result<GatGraph> {
        let make = || match &self.ends {
            Ends::Block(block) => GatGraph::of_block(block),
            _ => GatGraph::new(self.plain()?),
        };
        match self.has_two_sets(has_receivers) {
            true => Ok(GatGraph::as_given(self.plain()?)),
            false => self.forms.looped.get_or_init(make).clone(),
        }
    }

    /// The relations, whose senders are the nodes. With a mask they are the edges, since each has a row of its own.
    pub(crate) fn relations(&self) -> Option<Result<Relations>> {
        let Related { ids, from_nodes, from_edges } = self.relations.as_deref()?;
        let make = || {
            let receivers = self.plain()?.receivers();
            let (len, own) = (receivers.len(), Tensor::arange(0..receivers.len() as i64, &receivers.device()));
            let edges = Edges::bipartite(own, receivers.index(), len, receivers.num_slots())?;
            let edges = self.plain()?.sampling_weights().into_iter().try_fold(edges, Edges::with_sampling_weights)?;
            Relations::new(&edges, ids.clone(), from_nodes.count())
        };
        Some(if self.mask.is_some() { from_edges.get_or_init(make).clone() } else { Ok(from_nodes.clone()) })
    }

    pub(crate) fn has_two_sets(&self, has_receivers: bool) -> bool {
        match &self.ends {
            Ends::One(_) => has_receivers,
            Ends::Two(_) => true,
            Ends::Block(block) => has_receivers || !block.host().has_one_set,
        }
    }
}
