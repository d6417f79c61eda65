//! The graph convolution of Kipf and Welling.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{Device, Tensor};
use burn_scatter::Result;
use burn_scatter::dense::{Epilogue, add_linear, linear};

use super::convolve::{Call, Conv};
use super::parameters::matrix;
use crate::arguments::{Argument, or_panic};
use crate::features::Origin;
use crate::{Aggregated, EdgeList, Features, GcnGraph};

/// The settings of a [`GcnConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GcnConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features.
    pub d_output: usize,
    /// Whether to add a bias, which starts at zero.
    #[config(default = true)]
    pub bias: bool,
    /// How the weight is drawn: by default, from Glorot's uniform distribution.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
}

impl GcnConvConfig {
    /// Makes the layer. As in Burn's layers, the weight is drawn when it is first used.
    pub fn init(&self, device: &Device) -> GcnConv {
        let Self { d_input, d_output, .. } = *self;
        GcnConv {
            weight: matrix(&self.initializer, [d_input, d_output], device),
            bias: self.bias.then(|| Initializer::Zeros.init([d_output], device)),
        }
    }
}

/// A graph convolution: `D^-½ Â D^-½ X W + b`, where a [`GcnGraph`] holds the first three factors.
///
/// From Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks",
/// ICLR 2017. The paper has no bias; this one is added after propagation, as in PyTorch Geometric.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct GcnConv {
    /// `W`, of shape `[d_input, d_output]`.
    pub weight: Param<Tensor<2>>,
    /// `b`, of shape `[d_output]`.
    pub bias: Option<Param<Tensor<1>>>,
}

impl GcnConv {
    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`. On a
    /// [bipartite](GcnGraph::bipartite) graph it maps the senders' to the receivers'.
    ///
    /// # Panics
    ///
    /// If the features have another shape, or another dtype than the layer, or if the features,
    /// the graph and the layer are not on one device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, graph: &GcnGraph) -> Tensor<2> {
        or_panic(self.run(Call::one("GcnConv::forward", features), graph))
    }

    /// [`forward`](Self::forward) for features that were aggregated before.
    ///
    /// # Panics
    ///
    /// If they were aggregated for another kind of layer, or have another width, dtype or device than this one.
    #[track_caller]
    pub fn forward_aggregated(&self, features: &Aggregated) -> Tensor<2> {
        let argument = Argument { operation: "GcnConv::forward_aggregated", name: "features" };
        or_panic(match features.origin {
            Origin::Gcn => features
                .apply((argument, self, &self.weight), |layer| layer.map_sums(argument, features.neighbors.clone())),
            Origin::Sage { .. } => Err(features.refusal(argument, "a GCN")),
        })
    }

    fn run(&self, mut call: Call, graph: &GcnGraph) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, graph)?.cast(dtype));
        }
        let (argument, weight, count) = (call.argument("features"), self.weight.val(), graph.num_senders());
        call.argument("graph").check_device(&graph.device(), &weight.device(), "the layer")?;
        if call.senders.is_mapped_first(&weight, graph.edges()) {
            let sums = graph.propagate_masked(call.senders.project(argument, count, weight)?, call.mask)?;
            return add_linear(sums, None, self.bias.as_ref().map(Param::val));
        }
        call.senders.check(argument, [count, weight.dims()[0]], &weight)?;
        self.map_sums(argument, graph.propagate_masked(call.senders.into_dense()?, call.mask)?)
    }

    fn map_sums(&self, argument: Argument, sums: Tensor<2>) -> Result<Tensor<2>> {
        let weight = self.weight.val();
        Features::Dense(sums.clone()).check(argument, [sums.dims()[0], weight.dims()[0]], &weight)?;
        linear(sums, weight, self.bias.as_ref().map(Param::val), Epilogue::NONE)
    }
}

/// It takes the edges' weights, and of the receivers only whether they are given.
impl Conv for GcnConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let call = Call::as_given("GcnConv::convolve", senders, receivers, edges)?;
        let graph = edges.normalized_for(call.receivers.is_some())?;
        self.run(call, &graph)
    }
}
