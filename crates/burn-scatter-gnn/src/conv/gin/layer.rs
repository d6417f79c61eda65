//! The layer and its settings.

use burn::config::Config;
use burn::module::{Initializer, Param};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{Epilogue, activate};
use burn_scatter::{Accumulation, Combine, Edges, Reduce, Result, accumulate};

use crate::arguments::or_panic;
use crate::conv::convolve::{Call, Conv};
use crate::messages::{aggregate, propagate};
use crate::{EdgeList, Features, Network};

/// The settings of a [`GinConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GinConvConfig {
    /// `ε`, or its initial value if it is learnt.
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
    /// `ε`, of shape `[1]`. Without `train_eps`, it stays constant even after `unfreeze`.
    pub eps: Param<Tensor<1>>,
    pub(super) train_eps: bool,
}

impl<N: Network> GinConv<N> {
    /// Maps features of `[nodes, F]` to the network's output for each node. Sparse features are made dense.
    ///
    /// # Panics
    ///
    /// If the features have the wrong number of rows or dtype, or if the features, the edges and the layer are not on
    /// the same device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges) -> Tensor<2> {
        or_panic(self.run(Call::one("GinConv::forward", features), edges))
    }

    /// Maps `[senders, F]` and `[receivers, F]` to the network's output for each receiver.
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
    ) -> Tensor<2> {
        or_panic(self.run(Call::two("GinConv::forward_bipartite", senders, receivers), edges))
    }

    /// If the edges have features, the messages are those of GINE.
    pub(crate) fn run(&self, mut call: Call, edges: &Edges) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges)?.cast(dtype));
        }
        let width = self.nn.first_linear().map_or(call.senders.dims()[1], |network| network.first.weight.dims()[0]);
        let (of_rows, eps) = (call.argument("edge_features"), self.eps.val());
        call.argument("edges").check_device(&edges.device(), &eps.device(), "the layer")?;
        let (rows, mask) = (call.rows.take(), call.mask.take());
        let [(of_senders, senders), (of_receivers, receivers)] = call.dense()?.ends();
        senders.check(of_senders, [edges.senders().num_slots(), width], &eps)?;
        receivers.check(of_receivers, [edges.receivers().num_slots(), width], &eps)?;
        let (senders, shape) = (senders.into_dense()?, ([edges.len(), width], "as wide as the nodes' features"));
        rows.iter().try_for_each(|rows| of_rows.check_like(rows, shape, &eps))?;
        let mut sums = match (rows, mask) {
            (None, mask) => propagate(edges, senders, mask, Reduce::Sum)?,
            (Some(rows), None) if edges.sampling_weights().is_none() => {
                edges.propagate_with(senders, rows, Combine::AddRelu, Reduce::Sum)?
            }
            (Some(rows), mask) => {
                let messages = activate(edges.senders().select(senders, 0)? + rows, Epilogue::RELU)?;
                aggregate(edges, messages, mask, Reduce::Sum)?
            }
        };
        accumulate(&mut sums, receivers.into_dense()?, Accumulation::DampenedAdd((eps + 1.0).into()))?;
        Ok(self.nn.forward(sums))
    }
}

impl<N: Network> Conv for GinConv<N> {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        self.run(Call::of("GinConv::convolve", senders, receivers, edges)?, edges.plain()?)
    }
}
