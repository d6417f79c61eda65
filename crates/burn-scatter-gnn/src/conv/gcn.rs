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
use crate::graphs::Norm;
use crate::{Aggregated, EdgeList, Features, GcnGraph};

/// The settings of a [`GcnConv`].
///
/// The last three choose how the edges are normalised, as in PyTorch Geometric:
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{EdgeList, GcnConvConfig};
/// # let device = Device::flex();
/// let edges = EdgeList::new(Edges::new(Tensor::from_data([0], &device), Tensor::from_data([1], &device), 2)?);
/// let layer = GcnConvConfig::new(5, 2).with_improved(Some(true)).init(&device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([2, 5], &device), &layer.graph(&edges)?).dims(), [2, 2]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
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
    /// Whether an added self-loop has weight 2 and not 1: by default, not.
    ///
    /// PyTorch Geometric 2.8 ignores this option for an `edge_index` without an `edge_weight`. Leave it off for a model
    /// that was trained so.
    pub improved: Option<bool>,
    /// Whether a node without a self-loop gets one: by default, if the edges are normalised.
    pub add_self_loops: Option<bool>,
    /// Whether the edges are normalised by their ends' degrees, as they are by default. If not, the layer sums.
    pub normalize: Option<bool>,
}

impl GcnConvConfig {
    /// Makes the layer. As in Burn's layers, the weight is drawn when it is first used.
    ///
    /// # Panics
    ///
    /// If `add_self_loops` is set without `normalize`, or `improved` without self-loops.
    pub fn init(&self, device: &Device) -> GcnConv {
        let Self { d_input, d_output, improved, add_self_loops, normalize, .. } = *self;
        let norm = Norm::of(improved.unwrap_or(false), add_self_loops, normalize.unwrap_or(true));
        GcnConv {
            norm: norm.unwrap_or_else(|cause| panic!("GcnConvConfig::init: {cause}")),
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
    #[module(skip)]
    norm: Norm,
}

impl GcnConv {
    /// The graph that this layer's `improved`, `add_self_loops` and `normalize` ask for. The list keeps it for later calls.
    ///
    /// # Errors
    ///
    /// Those of [`EdgeList::normalized`].
    pub fn graph(&self, edges: &EdgeList) -> Result<GcnGraph> {
        edges.normalized_for(false, self.norm)
    }

    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`. On a
    /// [bipartite](GcnGraph::bipartite) graph it maps the senders' to the receivers'.
    ///
    /// # Panics
    ///
    /// If the features have another shape, or another dtype than the layer, or if the features,
    /// the graph and the layer are not on one device. If the layer's settings ask for another normalisation than
    /// the default, and the graph is not [its own](Self::graph).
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
            Origin::Gcn(norm) => self.check_norm(argument, norm).and_then(|()| {
                features
                    .apply((argument, self, &self.weight), |layer| layer.map_sums(argument, features.neighbors.clone()))
            }),
            Origin::Sage { .. } => Err(features.refusal(argument, "a GCN")),
        })
    }

    /// A layer with the default settings leaves the choice to its graph.
    fn check_norm(&self, argument: Argument, given: Norm) -> Result<()> {
        if [Norm::Looped, given].contains(&self.norm) || (given == Norm::Bipartite && self.norm != Norm::Raw) {
            return Ok(());
        }
        Err(argument
            .value_error("normalised in another way than the layer's settings ask", "the graph of `GcnConv::graph`"))
    }

    fn run(&self, mut call: Call, graph: &GcnGraph) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, graph)?.cast(dtype));
        }
        let (argument, weight, count) = (call.argument("features"), self.weight.val(), graph.num_senders());
        self.check_norm(call.argument("graph"), graph.norm())?;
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
        let graph = edges.normalized_for(call.receivers.is_some(), self.norm)?;
        self.run(call, &graph)
    }
}
