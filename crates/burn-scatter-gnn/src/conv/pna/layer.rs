//! The layer.

use burn::module::{Module, RunningState};
use burn::nn::Linear;
use burn::tensor::{DType, FloatDType, Shape, Tensor};
use burn_scatter::dense::{Epilogue, add_linear, linear};
use burn_scatter::{Edges, Reduce, Result};

use super::{PnaAggregator, PnaScaler};
use crate::arguments::or_panic;
use crate::conv::convolve::{Call, Conv};
use crate::messages::{degrees, masked};
use crate::{EdgeList, Features, Mlp, Network};

/// A PNA layer: `out[i] = lin(post([x[i], scalers × aggregators of pre([x[i], x[j], e[j → i]])]))`, over the edges
/// from `j` to `i`.
///
/// From Corso et al., "Principal Neighbourhood Aggregation for Graph Nets", NeurIPS 2020. The fields are named as in
/// PyTorch Geometric. Its `train_norm` is not supported: the mean degrees stay constant, even after `unfreeze`. The
/// standard deviation stays accurate for values that are far from zero.
///
/// With one pre-layer and no edge features, the linear maps run only on the nodes. Otherwise the layer needs memory for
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
    pub(super) aggregators: Vec<PnaAggregator>,
    #[module(skip)]
    pub(super) scalers: Vec<PnaScaler>,
    pub(super) divide_input: bool,
}

/// What the towers share.
struct Neighborhoods<'a> {
    edges: &'a Edges,
    encoded: Option<Tensor<2>>,
    mask: Option<Tensor<1>>,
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
    /// If features are missing, or have the wrong shape or dtype, if the edges are bipartite, or if the features, the
    /// edges and the layer are not on the same device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges, edge_features: Option<Tensor<2>>) -> Tensor<2> {
        let call = Call::one("PnaConv::forward", features);
        or_panic(call.argument("edges").one_node_set(edges));
        or_panic(self.run(call.with_rows(edge_features), edges))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_input]` to `[receivers, d_output]`.
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward), except that the edges may be bipartite.
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        edges: &Edges,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        or_panic(self.run(Call::two("PnaConv::forward_bipartite", senders, receivers).with_rows(edge_features), edges))
    }

    fn run(&self, mut call: Call, edges: &Edges) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges)?.cast(dtype));
        }
        let (like, mask) = (self.lin.weight.val(), call.mask.take());
        let (count, width) = (edges.receivers().num_slots(), self.pre_nns[0].lins[0].weight.dims()[1]);
        call.argument("edges").check_device(&edges.device(), &like.device(), "the layer")?;
        let parts = if self.divide_input { self.pre_nns.len() } else { 1 };
        let mapped = call.mapped_rows(edges.len(), self.edge_encoder.as_ref().map(|it| &it.weight))?;
        let [(of_senders, senders), (of_receivers, receivers)] = call.dense()?.ends();
        receivers.check(of_receivers, [count, parts * width], &like)?;
        senders.check(of_senders, [edges.senders().num_slots(), parts * width], &like)?;
        if count == 0 {
            return Ok(Tensor::zeros([0, like.dims()[1]], (&like.device(), like.dtype())));
        }
        let encoded = mapped.zip(self.edge_encoder.as_ref()).map(|([rows, _], layer)| Network::forward(layer, rows));
        let shared = Neighborhoods { encoded, mask, ..self.neighborhoods(edges, like.dtype())? };
        let (senders, x) = (senders.into_dense()?, receivers.into_dense()?);
        let towers = self.pre_nns.iter().zip(&self.post_nns).enumerate().map(|(at, networks)| {
            let part = |x: &Tensor<2>| if parts > 1 { x.clone().narrow(1, at * width, width) } else { x.clone() };
            self.tower([&senders, &x].map(part), networks, &shared)
        });
        let mut towers = towers.collect::<Result<Vec<_>>>()?;
        Ok(Network::forward(&self.lin, if towers.len() == 1 { towers.remove(0) } else { Tensor::cat(towers, 1) }))
    }

    fn neighborhoods<'a>(&self, edges: &'a Edges, dtype: DType) -> Result<Neighborhoods<'a>> {
        // The degree of a hub would overflow a half type.
        let wide = if dtype == DType::F64 { FloatDType::F64 } else { FloatDType::F32 };
        let degrees = degrees(edges, wide)?;
        let averages =
            [&self.avg_deg_lin, &self.avg_deg_log].map(|it| it.value().without_autodiff().cast(wide).unsqueeze());
        let factors =
            self.scalers.iter().map(|scaler| scaler.factors(degrees.clone().clamp_min(1.0), averages.clone()));
        let factors = Tensor::cat(factors.collect::<Result<_>>()?, 1) * degrees.clone().clamp_max(1.0);
        let (degrees, factors) = (degrees.cast(dtype), factors.cast(dtype).unsqueeze_dim(2));
        Ok(Neighborhoods { edges, encoded: None, mask: None, degrees, factors })
    }

    fn tower(
        &self,
        [senders, x]: [Tensor<2>; 2],
        (pre, post): (&Mlp, &Mlp),
        shared: &Neighborhoods,
    ) -> Result<Tensor<2>> {
        let (pre, post, edges, [nodes, width]) = (pre.split(), post.split(), shared.edges, x.dims());
        let own = linear(x.clone(), pre.block(0, width), pre.bias(), Epilogue::NONE)?;
        let sent = linear(senders, pre.block(1, width), None, Epilogue::NONE)?;
        // The scalers are factors of whole rows, so they can follow the product with each one's part of the weight.
        let (count, scalers) = (self.aggregators.len(), self.scalers.len());
        let weight =
            |at: usize| Tensor::cat((0..scalers).map(|scaler| post.block(1 + scaler * count + at, width)).collect(), 1);
        let mut terms = Vec::new();
        if pre.rest.is_none() && shared.encoded.is_none() && shared.mask.is_none() {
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
            let first = add_linear(ends, shared.encoded.clone().map(|rows| (rows, pre.block(2, width))), None)?;
            let messages = masked(pre.finish(first), shared.mask.clone());
            for (at, aggregator) in self.aggregators.iter().enumerate() {
                terms.push((aggregator.of_edges(messages.clone(), edges)?, weight(at)));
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

impl Conv for PnaConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let rows = self.edge_encoder.as_ref().and(edges.features());
        self.run(Call::of("PnaConv::convolve", senders, receivers, edges)?.with_rows(rows), edges.plain()?)
    }
}
