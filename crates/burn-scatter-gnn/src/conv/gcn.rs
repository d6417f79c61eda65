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
/// `improved`, `add_self_loops` and `normalize` choose how the edges are normalised, as in PyTorch Geometric. If you
/// set any of them, get the graph from [`GcnConv::graph`]:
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
    /// How the weight is initialised: by default, from Glorot's uniform distribution.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
    /// Whether an added self-loop has weight 2 instead of 1. The default is false.
    ///
    /// PyTorch Geometric 2.8 ignores this option for an `edge_index` without an `edge_weight`. Leave it off to load a
    /// model that was trained without edge weights.
    pub improved: Option<bool>,
    /// Whether to add a self-loop to each node that has none. The default is the value of `normalize`.
    pub add_self_loops: Option<bool>,
    /// Whether each edge is normalised by the degrees of its two nodes. The default is true. If it is false, the layer
    /// sums the messages.
    pub normalize: Option<bool>,
}

impl GcnConvConfig {
    /// Makes the layer. As in Burn's layers, the weight is initialised on first use.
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

/// A graph convolution (GCN): `D^-½ Â D^-½ X W + b`, where a [`GcnGraph`] is the matrix `D^-½ Â D^-½`.
///
/// From Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks",
/// ICLR 2017. The paper has no bias; this one is added after propagation, as in PyTorch Geometric.
///
/// Build the graph with [`GcnGraph::new`], with [`GcnGraph::weighted`] for edge weights, or with
/// [`GcnGraph::bipartite`].
///
/// The layer multiplies by `W` before or after it aggregates, whichever is cheaper:
///
/// - It normally aggregates on the narrower side of `W`.
/// - It aggregates first if that avoids multiplying many more senders than receivers, as in a sampled block.
/// - At equal widths, a hidden layer in training multiplies first, to skip the zeros in its input.
/// - Sparse features are always multiplied first.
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
    /// Normalises `edges` according to this layer's `improved`, `add_self_loops` and `normalize`. `edges` caches the
    /// result for later calls.
    ///
    /// # Errors
    ///
    /// The errors of [`EdgeList::normalized`].
    pub fn graph(&self, edges: &EdgeList) -> Result<GcnGraph> {
        edges.normalized_for(false, self.norm)
    }

    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`. On a
    /// [bipartite](GcnGraph::bipartite) graph it maps the senders' to the receivers'.
    ///
    /// # Panics
    ///
    /// If the features have the wrong shape or dtype, or if the features, the graph and the layer are not on the same
    /// device. It also panics if the layer has a non-default normalisation and the graph does not match it. Use
    /// [`graph`](Self::graph) to get one that does.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, graph: &GcnGraph) -> Tensor<2> {
        or_panic(self.run(Call::one("GcnConv::forward", features), graph))
    }

    /// Like [`forward`](Self::forward), for features that [`Aggregated::gcn`] has already aggregated.
    ///
    /// # Panics
    ///
    /// If the features were aggregated for a different kind of layer, or have the wrong width, dtype or device.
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
        Err(argument.value_error("not normalised as the layer's settings require", "the result of `GcnConv::graph`"))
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

/// Uses the edges' weights. The values of `receivers` are not used: passing them only selects the bipartite
/// normalisation.
impl Conv for GcnConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let call = Call::as_given("GcnConv::convolve", senders, receivers, edges)?;
        let graph = edges.normalized_for(call.receivers.is_some(), self.norm)?;
        self.run(call, &graph)
    }
}
