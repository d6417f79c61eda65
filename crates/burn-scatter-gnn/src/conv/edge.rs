//! The edge convolution of point-cloud networks.

use burn::config::Config;
use burn::module::Module;
use burn::tensor::{FloatDType, Tensor};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter::{Edges, Reduce, Result};

use super::convolve::{Call, Conv};
use crate::arguments::or_panic;
use crate::messages::{aggregate, degrees, propagate};
use crate::{Aggregation, EdgeList, Features, Network};

/// The settings of an [`EdgeConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct EdgeConvConfig {
    /// How a node's messages are combined: by default, their max.
    #[config(default = "Aggregation::Max")]
    pub aggregation: Aggregation,
}

impl EdgeConvConfig {
    /// Makes the layer around `network`, whose input is twice as wide as the features.
    pub fn init<N: Network>(&self, network: N) -> EdgeConv<N> {
        EdgeConv { nn: network, aggregation: self.aggregation }
    }
}

/// An edge convolution: `out[i] = aggregate(nn([x[i], x[j] - x[i]]))`, over the edges from `j` to `i`.
///
/// From Wang et al., "Dynamic Graph CNN for Learning on Point Clouds", ACM Transactions on Graphics, 2019. The paper
/// recomputes the neighbours for each layer. Here the caller does that, for example with
/// [`knn_graph`](burn_scatter::knn_graph).
///
/// The network's [first linear layer](Network::first_linear) runs on the nodes, and the differences are taken
/// afterwards. This adds about as much error as rounding the inputs does. Any later layers run on every edge, and need
/// memory for edges × features.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{EdgeConvConfig, MlpConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 4)?;
/// let layer = EdgeConvConfig::new().init(MlpConfig::new(vec![2 * 3, 16, 8]).init(&device));
/// assert_eq!(layer.forward(Tensor::<2>::ones([4, 3], &device), &edges).dims(), [4, 8]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct EdgeConv<N> {
    /// The network, named as in PyTorch Geometric.
    pub nn: N,
    /// How a node's messages are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
}

impl<N: Network> EdgeConv<N> {
    /// Maps features of `[nodes, F]` to a row of the network's width for each node, which is 0 if no
    /// edge reaches it. Sparse features are made dense.
    ///
    /// # Panics
    ///
    /// If the features have the wrong number of rows, or are not on the device of the edges.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges) -> Tensor<2> {
        or_panic(self.run(Call::one("EdgeConv::forward", features), edges))
    }

    /// Maps `[senders, F]` and `[receivers, F]` to a row for each receiver.
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward), and if the two differ in width or dtype.
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        edges: &Edges,
    ) -> Tensor<2> {
        or_panic(self.run(Call::two("EdgeConv::forward_bipartite", senders, receivers), edges))
    }

    fn run(&self, mut call: Call, edges: &Edges) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges)?.cast(dtype));
        }
        let mask = call.mask.take();
        let [(argument, senders), (of_receivers, receivers)] = call.dense()?.ends();
        let (senders, receivers) = (senders.into_dense()?, receivers.into_dense()?);
        let (width, dtype) = (senders.dims()[1], senders.dtype());
        let ends = [edges.senders(), edges.receivers()];
        for ((argument, nodes), end) in [(argument, &senders), (of_receivers, &receivers)].into_iter().zip(ends) {
            argument.check_shape(nodes.dims(), [end.num_slots(), width], "with a row for each node")?;
            argument.check_dtype(nodes.dtype(), dtype, "the senders")?;
            argument.check_device(&nodes.device(), &edges.device(), "`edges`")?;
        }
        let reduce = self.aggregation.into();
        let Some(network) = self.nn.first_linear().filter(|_| width > 0) else {
            let (neighbors, centres) = (ends[0].select(senders, 0)?, ends[1].select(receivers, 0)?);
            let messages = self.nn.forward(Tensor::cat(vec![centres.clone(), neighbors - centres], 1));
            return aggregate(edges, messages, mask, reduce);
        };
        let weight = network.first.weight.val();
        if weight.dims()[0] != 2 * width {
            let expected = format!("half of the network's {} inputs", weight.dims()[0]);
            return Err(argument.value_error(format!("{width} wide"), expected));
        }
        argument.check_like(&senders, (senders.dims(), ""), &weight)?;

        // [c, n − c] · [A; B] = c · (A − B) + n · B
        let sent = linear(senders, network.block(1, width), None, Epilogue::NONE)?;
        let own = linear(receivers, network.block(0, width) - network.block(1, width), network.bias(), Epilogue::NONE)?;
        if network.rest.is_some() || mask.is_some() {
            let messages = network.finish(ends[0].select(sent, 0)? + ends[1].select(own, 0)?);
            return aggregate(edges, messages, mask, reduce);
        }
        let degrees = degrees(edges, FloatDType::from(dtype))?;
        let copies = if reduce == Reduce::Sum { degrees } else { degrees.clamp_max(1.0) };
        Ok(propagate(edges, sent, None, reduce)? + own * copies)
    }
}

impl<N: Network> Conv for EdgeConv<N> {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        self.run(Call::of("EdgeConv::convolve", senders, receivers, edges)?, edges.plain()?)
    }
}
