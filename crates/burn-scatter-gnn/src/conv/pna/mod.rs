//! Principal neighbourhood aggregation.

mod config;
mod statistics;

use burn::module::{Module, RunningState};
use burn::nn::Linear;
use burn::tensor::{DType, FloatDType, Shape, Tensor};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter::internal::add_linear;
use burn_scatter::{Edges, Reduce};

use crate::arguments::{Argument, or_panic};
use crate::{Features, Mlp, Network};
pub use config::PnaConvConfig;
pub use statistics::{PnaAggregator, PnaScaler};

/// A PNA layer: `out[i] = lin(post([x[i], scalers × aggregators of pre([x[i], x[j], e[j → i]])]))`, over the edges
/// from `j` to `i`.
///
/// From Corso et al., "Principal Neighbourhood Aggregation for Graph Nets", NeurIPS 2020. The fields are named as in
/// PyTorch Geometric. With one pre-layer and no edge features it maps only the nodes. Otherwise it takes memory for
/// edges × features.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::PnaConvConfig;
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// // Two nodes have no incoming edge, and one has two.
/// let layer = PnaConvConfig::new(5, 4, vec![2, 0, 1]).init(&device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([3, 5], &device), &edges, None).dims(), [3, 4]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct PnaConv {
    /// Maps the edge features to the width of a tower.
    pub edge_encoder: Option<Linear>,
    /// `pre`, for each tower.
    pub pre_nns: Vec<Mlp>,
    /// `post`, for each tower.
    pub post_nns: Vec<Mlp>,
    /// Mixes the towers.
    pub lin: Linear,
    /// The average degree in training, of shape `[1]`.
    pub avg_deg_lin: RunningState<Tensor<1>>,
    /// The average of `ln(degree + 1)`.
    pub avg_deg_log: RunningState<Tensor<1>>,
    #[module(skip)]
    aggregators: Vec<PnaAggregator>,
    #[module(skip)]
    scalers: Vec<PnaScaler>,
    divide_input: bool,
}

/// What the towers share.
struct Neighborhoods<'a> {
    edges: &'a Edges,
    encoded: Option<Tensor<2>>,
    /// `[nodes, 1]`
    degrees: Tensor<2>,
    /// `[nodes, scalers, 1]`, and 0 for a node without edges.
    factors: Tensor<3>,
}

impl PnaConv {
    /// Maps features of `[nodes, d_input]` to `[nodes, d_output]`. Sparse features are made dense. A layer with a
    /// `d_edge` needs `edge_features` of `[edges, d_edge]`.
    ///
    /// # Panics
    ///
    /// If features are missing, or have another shape, or another dtype than the layer, if the edges are bipartite, or
    /// if the features, the edges and the layer are not on one device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges, edge_features: Option<Tensor<2>>) -> Tensor<2> {
        let argument = Argument { operation: "PnaConv::forward", name: "edges" };
        or_panic(argument.one_node_set(edges));
        or_panic(self.try_forward(argument.operation, ("features", features.into()), None, edges, edge_features))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_input]` to `[receivers, d_output]`.
    ///
    /// # Panics
    ///
    /// As [`forward`](Self::forward) does, but for the edges, which may be bipartite.
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        edges: &Edges,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        let (receivers, senders) = (("receivers", receivers.into()), Some(senders.into()));
        or_panic(self.try_forward("PnaConv::forward_bipartite", receivers, senders, edges, edge_features))
    }

    /// Without `senders`, they have the receivers' `features`.
    fn try_forward(
        &self,
        operation: &'static str,
        (name, features): (&'static str, Features),
        senders: Option<Features>,
        edges: &Edges,
        edge_features: Option<Tensor<2>>,
    ) -> burn_scatter::Result<Tensor<2>> {
        let (argument, like) = (|name| Argument { operation, name }, self.lin.weight.val());
        let (nodes, width) = (edges.receivers().num_slots(), self.pre_nns[0].lins[0].weight.dims()[1]);
        argument("edges").check_device(&edges.device(), &like.device(), "the layer")?;
        let parts = if self.divide_input { self.pre_nns.len() } else { 1 };
        features.check(argument(name), [nodes, parts * width], &like)?;
        let of_senders = [edges.senders().num_slots(), parts * width];
        senders.iter().try_for_each(|senders| senders.check(argument("senders"), of_senders, &like))?;
        let weight = self.edge_encoder.as_ref().map(|layer| &layer.weight);
        let mapped = argument("edge_features").edge_features(edge_features, edges.len(), weight)?;
        if nodes == 0 {
            return Ok(Tensor::zeros([0, like.dims()[1]], (&like.device(), like.dtype())));
        }
        let encoded =
            mapped.zip(self.edge_encoder.as_ref()).map(|((features, _), layer)| Network::forward(layer, features));
        let (x, shared) = (features.into_dense()?, self.neighborhoods(edges, encoded, like.dtype()));
        let senders = senders.map_or_else(|| Ok(x.clone()), Features::into_dense)?;
        let towers = self.pre_nns.iter().zip(&self.post_nns).enumerate().map(|(at, networks)| {
            let part = |x: &Tensor<2>| if parts > 1 { x.clone().narrow(1, at * width, width) } else { x.clone() };
            self.tower([&senders, &x].map(part), networks, &shared)
        });
        let mut towers = towers.collect::<burn_scatter::Result<Vec<_>>>()?;
        Ok(Network::forward(&self.lin, if towers.len() == 1 { towers.remove(0) } else { Tensor::cat(towers, 1) }))
    }

    fn neighborhoods<'a>(&self, edges: &'a Edges, encoded: Option<Tensor<2>>, dtype: DType) -> Neighborhoods<'a> {
        // The degree of a hub would overflow a half type.
        let wide = if dtype == DType::F64 { FloatDType::F64 } else { FloatDType::F32 };
        let degrees = edges.receivers().counts().cast(wide).unsqueeze_dim::<2>(1);
        let averages =
            [&self.avg_deg_lin, &self.avg_deg_log].map(|it| it.value().without_autodiff().cast(wide).unsqueeze());
        let factors =
            self.scalers.iter().map(|scaler| scaler.factors(degrees.clone().clamp_min(1.0), averages.clone()));
        let factors = Tensor::cat(factors.collect(), 1) * degrees.clone().clamp_max(1.0);
        Neighborhoods { edges, encoded, degrees: degrees.cast(dtype), factors: factors.cast(dtype).unsqueeze_dim(2) }
    }

    fn tower(
        &self,
        [senders, x]: [Tensor<2>; 2],
        (pre, post): (&Mlp, &Mlp),
        shared: &Neighborhoods,
    ) -> burn_scatter::Result<Tensor<2>> {
        let (pre, post, edges, [nodes, width]) = (pre.split(), post.split(), shared.edges, x.dims());
        let own = linear(x.clone(), pre.block(0, width), pre.bias(), Epilogue::NONE)?;
        let sent = linear(senders, pre.block(1, width), None, Epilogue::NONE)?;
        // The scalers are factors of whole rows, so they can follow the product with each one's part of the weight.
        let (count, scalers) = (self.aggregators.len(), self.scalers.len());
        let weight =
            |at: usize| Tensor::cat((0..scalers).map(|scaler| post.block(1 + scaler * count + at, width)).collect(), 1);
        let mut terms = Vec::new();
        if pre.rest.is_none() && shared.encoded.is_none() {
            // A receiver's own part is the same in all of its messages: it shifts their statistics, or leaves them.
            let mut shifted = Vec::new();
            for (at, aggregator) in self.aggregators.iter().enumerate() {
                terms.push((aggregator.of_senders(sent.clone(), edges)?, weight(at)));
                match aggregator.reduce() {
                    Some(Reduce::Sum) => terms.push((own.clone() * shared.degrees.clone(), weight(at))),
                    Some(_) => shifted.push(weight(at)),
                    None => {}
                }
            }
            terms.extend(shifted.into_iter().reduce(Tensor::add).map(|weight| (own, weight)));
        } else {
            let ends = edges.senders().select(sent, 0)? + edges.receivers().select(own, 0)?;
            let messages =
                pre.finish(add_linear(ends, shared.encoded.clone().map(|rows| (rows, pre.block(2, width))), None)?);
            for (at, aggregator) in self.aggregators.iter().enumerate() {
                terms.push((aggregator.of_edges(messages.clone(), edges.receivers())?, weight(at)));
            }
        }
        let (first, weight) = terms.remove(0);
        let first = linear(first, weight, None, Epilogue::NONE)?;
        let by_scaler = terms.into_iter().try_fold(first, |sum, term| add_linear(sum, Some(term), None))?;
        let outputs = by_scaler.dims()[1] / scalers;
        let scaled = (by_scaler.reshape(Shape::new([nodes, scalers, outputs])) * shared.factors.clone()).sum_dim(1);
        Ok(post.finish(add_linear(scaled.squeeze_dim(1), Some((x, post.block(0, width))), post.bias())?))
    }
}
