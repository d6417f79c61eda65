//! The graph isomorphism network.

mod module;

use burn::config::Config;
use burn::module::{Initializer, Param};
use burn::tensor::{Device, Tensor};
use burn_scatter::{Accumulation, Combine, Edges, Reduce, Result, accumulate};

use crate::arguments::{Argument, or_panic};
use crate::{Features, Network};

/// The settings of a [`GinConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GinConvConfig {
    /// `ε`, or its first value.
    #[config(default = 0.0)]
    pub eps: f64,
    /// Whether `ε` is learnt.
    #[config(default = false)]
    pub train_eps: bool,
}

impl GinConvConfig {
    /// Makes the layer around `network`.
    pub fn init<N: Network>(&self, network: N, device: &Device) -> GinConv<N> {
        let eps = Initializer::Constant { value: self.eps }.init([1], device);
        GinConv { nn: network, eps: eps.set_require_grad(self.train_eps), train_eps: self.train_eps }
    }
}

/// A GIN layer: `out[i] = nn((1 + ε) x[i] + Σ x[j])`, over the edges from `j` to `i`.
///
/// From Xu, Hu, Leskovec and Jegelka, "How Powerful are Graph Neural Networks?", ICLR 2019. The
/// paper's batch normalisation is left to the network. The fields are named as in PyTorch Geometric.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{GinConvConfig, MlpConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let layer = GinConvConfig::new().init(MlpConfig::new(vec![5, 8, 2]).init(&device), &device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([3, 5], &device), &edges).dims(), [3, 2]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct GinConv<N> {
    /// The network.
    pub nn: N,
    /// `ε`, of shape `[1]`. One that is not learnt stays fixed when the layer is unfrozen.
    pub eps: Param<Tensor<1>>,
    train_eps: bool,
}

impl<N: Network> GinConv<N> {
    /// Maps features of `[nodes, F]` to the network's output for each node. Sparse features are made dense.
    ///
    /// # Panics
    ///
    /// If the features have another number of rows, or another dtype than the layer, or if the
    /// features, the edges and the layer are not on one device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges) -> Tensor<2> {
        let features = Features::Dense(or_panic(features.into().into_dense()));
        or_panic(self.try_forward("GinConv::forward", ["features"; 2], [features.clone(), features], edges, None))
    }

    /// Maps `[senders, F]` and `[receivers, F]` to the network's output for each receiver.
    ///
    /// # Panics
    ///
    /// As [`forward`](Self::forward) does.
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        edges: &Edges,
    ) -> Tensor<2> {
        let features = [senders.into(), receivers.into()];
        or_panic(self.try_forward("GinConv::forward_bipartite", ["senders", "receivers"], features, edges, None))
    }

    /// With `edge_rows`, the messages are those of GINE.
    pub(super) fn try_forward(
        &self,
        operation: &'static str,
        names: [&'static str; 2],
        [senders, receivers]: [Features; 2],
        edges: &Edges,
        edge_rows: Option<Tensor<2>>,
    ) -> Result<Tensor<2>> {
        let argument = |name| Argument { operation, name };
        let (eps, width) = (self.eps.val(), senders.dims()[1]);
        argument("edges").check_device(&edges.device(), &eps.device(), "the layer")?;
        senders.check(argument(names[0]), [edges.senders().num_slots(), width], &eps)?;
        receivers.check(argument(names[1]), [edges.receivers().num_slots(), width], &eps)?;
        let mut sums = match edge_rows {
            None => edges.propagate(senders.into_dense()?, Reduce::Sum)?,
            Some(rows) => {
                argument("edge_features").check_like(
                    &rows,
                    ([edges.len(), width], "as wide as the nodes' features"),
                    &eps,
                )?;
                edges.propagate_with(senders.into_dense()?, rows, Combine::AddRelu, Reduce::Sum)?
            }
        };
        accumulate(&mut sums, receivers.into_dense()?, Accumulation::DampenedAdd((eps + 1.0).into()))?;
        Ok(self.nn.forward(sums))
    }
}
