//! A convolution for each relation.

use std::collections::BTreeMap;

use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::Result;

use super::Named;
use super::inputs::Inputs;
use crate::{Aggregation, Conv, EdgeList, EdgeSets, Features, Relation};

/// Runs a convolution for each relation, and combines the results for each kind of receiver by a sum, a mean or a max.
///
/// It corresponds to PyTorch Geometric's `HeteroConv`, and to a layer after `to_hetero`.
/// [`load_pyg_weights`](crate::load_pyg_weights) loads the weights of both. To use different layer types for different
/// relations, use [`AnyConv`](crate::AnyConv).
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
    /// The convolutions. Each is named after its [`Relation`], as in `user__rates__film`.
    pub convs: Named<C>,
    /// How the results of the relations into one kind are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
    /// Whether GCN and GAT layers add self-loops in a relation whose senders and receivers are of the same kind.
    pub self_loops: bool,
}

impl<C: Conv> HeteroConv<C> {
    /// Creates the layer from pairs of a relation and its convolution. By default, the results are summed.
    ///
    /// # Panics
    ///
    /// If a relation is listed twice.
    pub fn new<R: Into<Relation>>(convs: impl IntoIterator<Item = (R, C)>) -> Self {
        let convs = convs.into_iter().map(|(relation, conv)| (relation.into(), conv)).collect();
        Self { convs, aggregation: Aggregation::Sum, self_loops: true }
    }

    /// Sets how the results of the relations are combined.
    pub fn with_aggregation(self, aggregation: Aggregation) -> Self {
        Self { aggregation, ..self }
    }

    /// Stops layers from adding self-loops, by treating every relation as bipartite. For GAT, this is PyTorch
    /// Geometric's `add_self_loops=False`.
    pub fn without_self_loops(self) -> Self {
        Self { self_loops: false, ..self }
    }

    /// Maps the features of each kind to new features for each kind that is the receiver of some relation.
    ///
    /// # Errors
    ///
    /// - The relations in `edges` differ from the layer's.
    /// - A kind is missing from `features`.
    /// - A convolution returns an error.
    /// - Two convolutions into the same kind have different output widths.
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
