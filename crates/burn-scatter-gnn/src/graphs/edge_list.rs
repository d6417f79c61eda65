//! Edges with all that they carry.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Int, Tensor};
use burn_scatter::{Edges, Reduce, Relations, Result, Segments};

use super::{GatGraph, GcnGraph, HostBlock};
use crate::arguments::{Argument, plain_unless_tracked};

/// Edges on a device with all that they carry: weights, features, relations and a mask. Every [`Conv`](crate::Conv)
/// takes one.
///
/// The list makes its normalised form and its form with self-loops when a layer first needs them, and shares them
/// with its clones. It is cheap to clone, so make it once for all layers and steps.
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
    edges: Edges,
    weights: Option<Tensor<1>>,
    features: Option<Tensor<2>>,
    mask: Option<Tensor<1>>,
    relations: Option<Arc<Related>>,
    ends: Ends,
    forms: Arc<Forms>,
}

/// Which nodes the receivers are.
#[derive(Clone, Debug)]
pub enum Ends {
    /// The senders, unless a layer is given others.
    One,
    Two,
    /// The first of the senders.
    Block(Arc<HostBlock>),
}

#[derive(Debug, Default)]
struct Forms {
    /// Within one set of nodes, and between two.
    normalized: [OnceLock<Result<GcnGraph>>; 2],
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
        Self::from_parts(edges, None, None, if has_one_set { Ends::One } else { Ends::Two })
    }

    /// Edges of which `e` has weight `weights[e]`.
    ///
    /// # Errors
    ///
    /// Weights of another length or on another device.
    pub fn weighted(edges: Edges, weights: Tensor<1>) -> Result<Self> {
        let weights = Argument { operation: "EdgeList::weighted", name: "weights" }.of_edges(weights, &edges)?;
        Ok(Self { weights: Some(weights), ..Self::new(edges) })
    }

    /// Gives edge `e` the features `features[e]`, which every change treats as it does a weight.
    ///
    /// # Errors
    ///
    /// Features with another number of rows, or on another device.
    pub fn with_features(self, features: Tensor<2>) -> Result<Self> {
        let argument = Argument { operation: "EdgeList::with_features", name: "features" };
        argument.check_shape(features.dims(), [self.edges.len(), features.dims()[1]], "with a row for each edge")?;
        argument.check_device(&features.device(), &self.edges.device(), "the edges")?;
        Ok(Self { features: Some(plain_unless_tracked(features)), ..self })
    }

    /// Lets every layer multiply the message of edge `e` by `mask[e]`. Gradients reach the mask.
    ///
    /// Nothing is normalised anew: a GCN's degrees, a softmax and the count of a mean include masked edges as before.
    /// A self-loop that a layer adds has the factor of the node's last given loop, or 1.
    ///
    /// # Errors
    ///
    /// A mask of another length or on another device.
    pub fn with_mask(self, mask: Tensor<1>) -> Result<Self> {
        let mask = Argument { operation: "EdgeList::with_mask", name: "mask" }.of_edges(mask, &self.edges)?;
        // Burn can neither join nor broadcast an empty tensor.
        Ok(Self { mask: (!self.edges.is_empty()).then_some(mask), ..self })
    }

    /// Puts edge `e` in relation `relations[e]`, of `count`, for an [`RgcnConv`](crate::RgcnConv).
    ///
    /// # Errors
    ///
    /// Those of [`Relations::new`].
    pub fn with_relations(self, relations: Tensor<1, Int>, count: usize) -> Result<Self> {
        let from_nodes = Relations::new(&self.edges, relations.clone(), count)?;
        Ok(Self { relations: Some(Related { ids: relations, from_nodes, from_edges: OnceLock::new() }.into()), ..self })
    }

    /// The mask, `[edges]`, if one was given and there are edges.
    pub fn mask(&self) -> Option<Tensor<1>> {
        self.mask.clone()
    }

    /// The form that a GCN takes. Weights that need a gradient are normalised anew by each call.
    ///
    /// # Errors
    ///
    /// Those of [`GcnGraph::weighted`], or between two sets of nodes those of [`GcnGraph::bipartite`].
    pub fn normalized(&self) -> Result<GcnGraph> {
        self.normalized_for(false)
    }

    /// The form that GAT and GATv2 take, which has self-loops unless the edges are between two sets of nodes.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn looped(&self) -> Result<GatGraph> {
        self.looped_for(false)
    }

    /// The features, `[edges, F]`, if any were given.
    pub fn features(&self) -> Option<Tensor<2>> {
        self.features.clone()
    }

    /// The edges.
    pub fn edges(&self) -> &Edges {
        &self.edges
    }

    /// The weights, `[edges]`, if any were given.
    pub fn weights(&self) -> Option<Tensor<1>> {
        self.weights.clone()
    }

    /// The summed weight, or the number, of the edges that reach each node, `[receivers]`.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn in_degrees(&self) -> Result<Tensor<1>> {
        self.degrees(self.edges.receivers())
    }

    /// The summed weight, or the number, of the edges that leave each node, `[senders]`.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn out_degrees(&self) -> Result<Tensor<1>> {
        self.degrees(self.edges.senders())
    }

    fn degrees(&self, ends: &Segments) -> Result<Tensor<1>> {
        match self.weights() {
            Some(weights) => ends.reduce(weights, 0, Reduce::Sum),
            None => Ok(ends.counts().float()),
        }
    }

    pub(crate) fn from_parts(
        edges: Edges,
        weights: Option<Tensor<1>>,
        features: Option<Tensor<2>>,
        ends: Ends,
    ) -> Self {
        Self { edges, weights, features, mask: None, relations: None, ends, forms: Arc::default() }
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
            return Err(argument.value_error("a list with a mask or relations", "those to be given after the change"));
        }
        Ok(Self::from_parts(edges, weights, features, if let Ends::One = self.ends { Ends::One } else { Ends::Two }))
    }

    pub(crate) fn ends(&self) -> &Ends {
        &self.ends
    }

    pub(crate) fn normalized_for(&self, has_receivers: bool) -> Result<GcnGraph> {
        let has_two_sets = self.has_two_sets(has_receivers);
        let make = || match (&self.ends, self.weights()) {
            (Ends::Block(block), _) => GcnGraph::of_block(block.clone(), &self.edges.device()),
            (_, weights) if has_two_sets => GcnGraph::bipartite(&self.edges, weights),
            (_, Some(weights)) => GcnGraph::weighted(&self.edges, weights),
            (_, None) => GcnGraph::new(&self.edges),
        };
        // A backward pass uses up what Burn recorded of the normalisation.
        match self.weights.as_ref().is_some_and(Tensor::is_tracked) {
            true => make(),
            false => self.forms.normalized[usize::from(has_two_sets)].get_or_init(make).clone(),
        }
    }

    pub(crate) fn looped_for(&self, has_receivers: bool) -> Result<GatGraph> {
        let make = || match &self.ends {
            Ends::Block(block) => GatGraph::of_block(block.clone(), &self.edges.device()),
            _ => GatGraph::new(&self.edges),
        };
        match self.has_two_sets(has_receivers) {
            true => Ok(GatGraph::as_given(&self.edges)),
            false => self.forms.looped.get_or_init(make).clone(),
        }
    }

    /// The relations, whose senders are the nodes. With a mask they are the edges, since each has a row of its own.
    pub(crate) fn relations(&self) -> Option<Result<Relations>> {
        let Related { ids, from_nodes, from_edges } = self.relations.as_deref()?;
        let make = || {
            let (len, receivers) = (self.edges.len(), self.edges.receivers());
            let own = Tensor::arange(0..len as i64, &self.edges.device());
            let edges = Edges::bipartite(own, receivers.index(), len, receivers.num_slots())?;
            Relations::new(&edges, ids.clone(), from_nodes.count())
        };
        Some(if self.mask.is_some() { from_edges.get_or_init(make).clone() } else { Ok(from_nodes.clone()) })
    }

    fn has_two_sets(&self, has_receivers: bool) -> bool {
        matches!((&self.ends, has_receivers), (Ends::Two, _) | (Ends::One, true))
    }
}
