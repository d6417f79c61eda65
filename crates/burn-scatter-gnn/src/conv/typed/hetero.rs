//! A convolution for each relation.

use std::collections::BTreeMap;

use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::Result;

use super::Named;
use super::inputs::Inputs;
use crate::{Aggregation, Conv, EdgeList, EdgeSets, Features, Relation};

/// Runs a convolution for each relation, and combines the results by the kind of their receivers.
///
/// It is PyTorch Geometric's `HeteroConv`, and what its `to_hetero` makes of a layer.
/// [`load_pyg_weights`](crate::load_pyg_weights) takes the weights of both. For convolutions of several kinds, use
/// [`AnyConv`](crate::AnyConv).
///
/// ```
/// # use burn::tensor::Device;
/// # use burn_scatter_gnn::*;
/// # let device = Device::flex();
/// let users = NodeSet::new("user", 2).with_features(Table::dense(vec![1.0; 2 * 3], 3)?)?;
/// let films = NodeSet::new("film", 4).with_features(Table::dense(vec![1.0; 4 * 5], 5)?)?;
/// let rates = EdgeSet::new("rates", (&users, vec![0, 1]), (&films, &[3, 3]))?;
/// let edges = vec![rates.reversed("rated_by"), rates];
/// let graph = DeviceGraph::new(Graph::from_sets(vec![users, films], edges)?, &device)?;
///
/// let sage = |d_sender, d_receiver| SageConvConfig::new(d_sender, 8).with_d_receiver(Some(d_receiver)).init(&device);
/// let layer = HeteroConv::new([(["user", "rates", "film"], sage(3, 5)), (["film", "rated_by", "user"], sage(5, 3))]);
/// let rows = layer.forward(graph.node_sets(), graph.edge_sets())?;
/// assert_eq!((rows["user"].dims(), rows["film"].dims()), ([2, 8], [4, 8]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct HeteroConv<C> {
    /// Under the names that their relations [display](Relation#impl-Display-for-Relation) as.
    pub convs: Named<C>,
    /// How the results of the relations into one kind are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
    /// Whether a relation within one kind is convolved as a plain graph is, so that a GCN or a GAT adds self-loops.
    pub self_loops: bool,
}

impl<C: Conv> HeteroConv<C> {
    /// From each relation with its convolution. The results are summed.
    ///
    /// # Panics
    ///
    /// If a relation comes twice.
    pub fn new<R: Into<Relation>>(convs: impl IntoIterator<Item = (R, C)>) -> Self {
        let convs = convs.into_iter().map(|(relation, conv)| (relation.into(), conv)).collect();
        Self { convs, aggregation: Aggregation::Sum, self_loops: true }
    }

    /// Combines the relations' results in this way.
    pub fn with_aggregation(self, aggregation: Aggregation) -> Self {
        Self { aggregation, ..self }
    }

    /// Treats a relation within one kind like one between two, so that no layer adds self-loops. For a GAT this is PyTorch
    /// Geometric's `add_self_loops=False`.
    pub fn without_self_loops(self) -> Self {
        Self { self_loops: false, ..self }
    }

    /// From the features of each kind to new rows for each kind that some relation reaches.
    ///
    /// # Errors
    ///
    /// Other relations than the layer's, a kind without features, those of a convolution, or results of different widths
    /// for one kind.
    pub fn forward(
        &self,
        features: &BTreeMap<String, impl Clone + Into<Features>>,
        edges: &EdgeSets,
    ) -> Result<BTreeMap<String, Tensor<2>>> {
        let inputs = Inputs::new("HeteroConv::forward", features);
        inputs.check_relations(&self.convs, edges)?;
        let combined = |kind: &str| {
            let results = edges.reaching(kind).map(|(relation, edges)| self.convolve(&inputs, relation, edges));
            Ok((kind.into(), self.combine(&inputs, kind, results.collect::<Result<_>>()?)?))
        };
        edges.receiving().map(combined).collect()
    }

    fn convolve(&self, inputs: &Inputs, relation: &Relation, edges: &EdgeList) -> Result<Tensor<2>> {
        let is_plain = self.self_loops && relation.senders == relation.receivers;
        let receivers = (!is_plain).then(|| inputs.receivers(relation, edges)).transpose()?;
        self.convs[relation.to_string().as_str()].convolve(inputs.of(&relation.senders)?, receivers, edges)
    }

    fn combine(&self, inputs: &Inputs, kind: &str, mut results: Vec<Tensor<2>>) -> Result<Tensor<2>> {
        let (count, first) = (results.len(), results.remove(0));
        let reason = format!("as from the first convolution into {kind:?}");
        results.iter().try_for_each(|rows| inputs.argument("convs").check_shape(rows.dims(), first.dims(), &reason))?;
        if count == 1 || first.dims().contains(&0) {
            return Ok(first);
        }
        Ok(match self.aggregation {
            Aggregation::Sum => results.into_iter().fold(first, Tensor::add),
            Aggregation::Mean => results.into_iter().fold(first, Tensor::add) * (1.0 / count as f64),
            Aggregation::Max => results.into_iter().fold(first, Tensor::max_pair),
        })
    }
}
