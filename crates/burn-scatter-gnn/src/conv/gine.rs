//! The graph isomorphism network with edge features.

use burn::config::Config;
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Result};

use super::convolve::{Call, Conv};
use crate::arguments::or_panic;
use crate::{EdgeList, Features, GinConv, GinConvConfig, Network};

/// The settings of a [`GineConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GineConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of edge features, which a linear layer maps to `d_input`. If it is `None`, the edge features must
    /// already be `d_input` wide.
    pub d_edge: Option<usize>,
    /// `ε`, or its initial value if it is learnt.
    #[config(default = 0.0)]
    pub eps: f64,
    /// Whether `ε` is learnt.
    #[config(default = false)]
    pub train_eps: bool,
}

impl GineConvConfig {
    /// Makes the layer around `network`.
    pub fn init<N: Network>(&self, network: N, device: &Device) -> GineConv<N> {
        GineConv {
            gin: GinConvConfig::new().with_eps(self.eps).with_train_eps(self.train_eps).init(network, device),
            lin: self.d_edge.map(|d_edge| LinearConfig::new(d_edge, self.d_input).init(device)),
        }
    }
}

/// A GINE layer: `out[i] = nn((1 + ε) x[i] + Σ relu(x[j] + e[j → i]))`, over the edges from `j` to `i`.
///
/// From Hu et al., "Strategies for Pre-training Graph Neural Networks", ICLR 2020.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{GineConvConfig, MlpConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let layer = GineConvConfig::new(5).with_d_edge(Some(4)).init(MlpConfig::new(vec![5, 8, 2]).init(&device), &device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([3, 5], &device), &edges, Tensor::ones([2, 4], &device)).dims(), [3, 2]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct GineConv<N> {
    /// The network and `ε`.
    pub gin: GinConv<N>,
    /// The linear layer for the edge features, if `d_edge` is set.
    pub lin: Option<Linear>,
}

impl<N: Network> GineConv<N> {
    /// Maps features of `[nodes, d_input]` to the network's output for each node. Sparse features are made dense.
    ///
    /// # Panics
    ///
    /// If any features have the wrong shape or dtype, or if the features, the edges and the layer are not on the same
    /// device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges, edge_features: Tensor<2>) -> Tensor<2> {
        or_panic(self.run(Call::one("GineConv::forward", features).with_rows(edge_features), edges))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_input]` to the network's output for each receiver.
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward).
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        edges: &Edges,
        edge_features: Tensor<2>,
    ) -> Tensor<2> {
        or_panic(self.run(Call::two("GineConv::forward_bipartite", senders, receivers).with_rows(edge_features), edges))
    }

    fn run(&self, mut call: Call, edges: &Edges) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges)?.cast(dtype));
        }
        if let Some(layer) = &self.lin {
            call.rows =
                call.mapped_rows(edges.len(), Some(&layer.weight))?.map(|[rows, _]| Network::forward(layer, rows));
        }
        self.gin.run(call, edges)
    }
}

impl<N: Network> Conv for GineConv<N> {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let call = Call::of("GineConv::convolve", senders, receivers, edges)?;
        let rows = call.needs(edges.features(), "features")?;
        self.run(call.with_rows(rows), edges.plain()?)
    }
}
