//! Graph attention whose ranking depends on the receiver.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{Epilogue, add_linear, linear};
use burn_scatter::{Attention, Reduce, Result};

use super::convolve::{Call, Conv};
use super::heads::{check_heads, factors, join_heads, split_heads};
use super::parameters::matrix;
use crate::arguments::or_panic;
use crate::{EdgeList, Features, GatGraph};

/// The settings of a [`Gatv2Conv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct Gatv2ConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features of each head.
    pub d_head: usize,
    /// The number of heads.
    #[config(default = 1)]
    pub heads: usize,
    /// The number of input features of the receivers, if it differs from `d_input`.
    pub d_receiver: Option<usize>,
    /// The number of edge features, if the scores are to depend on any.
    pub d_edge: Option<usize>,
    /// Whether senders and receivers share one linear map.
    #[config(default = false)]
    pub share_weights: bool,
    /// Whether the heads' outputs are concatenated. Otherwise they are averaged.
    #[config(default = true)]
    pub concat: bool,
    /// The slope of the scores' leaky ReLU below zero.
    #[config(default = 0.2)]
    pub negative_slope: f64,
    /// The probability with which training drops an attention coefficient.
    #[config(default = 0.0)]
    pub dropout: f64,
    /// Whether the linear maps of the nodes, and the output, have biases.
    #[config(default = true)]
    pub bias: bool,
    /// How the weights are initialised: by default, from Glorot's uniform distribution.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
}

impl Gatv2ConvConfig {
    /// Makes the layer.
    ///
    /// # Panics
    ///
    /// If `heads` or `d_head` is 0, or `dropout` is outside `0..1`.
    pub fn init(&self, device: &Device) -> Gatv2Conv {
        let Self { d_input, heads, d_head, .. } = *self;
        check_heads("Gatv2ConvConfig::init", heads, d_head);
        let config = |inputs| LinearConfig::new(inputs, heads * d_head).with_initializer(self.initializer.clone());
        let linear = |inputs, bias| config(inputs).with_bias(bias).init(device);
        Gatv2Conv {
            lin_l: linear(d_input, self.bias),
            lin_r: (!self.share_weights).then(|| linear(self.d_receiver.unwrap_or(d_input), self.bias)),
            lin_edge: self.d_edge.map(|d_edge| linear(d_edge, false)),
            attention: matrix(&self.initializer, [heads, d_head], device),
            bias: self
                .bias
                .then(|| Initializer::Zeros.init([if self.concat { heads * d_head } else { d_head }], device)),
            dropout: DropoutConfig::new(self.dropout).init(),
            negative_slope: self.negative_slope,
            concat: self.concat,
        }
    }
}

/// GATv2. Each head gives `out[i] = Σ α[j → i] L x[j]`, where `α` is the softmax of
/// `a · leaky_relu(L x[j] + R x[i] + E e[j → i])` over the edges that reach `i`.
///
/// From Brody, Alon and Yahav, "How Attentive are Graph Attention Networks?", ICLR 2022. As in PyTorch Geometric, a
/// bias is added to the output, and no activation is applied. It has no residual connection and does not return the
/// attention. It needs memory for edges × features only if there are edge features.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{GatGraph, Gatv2ConvConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let layer = Gatv2ConvConfig::new(5, 4).with_heads(2).init(&device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([3, 5], &device), &GatGraph::new(&edges)?, None).dims(), [3, 8]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct Gatv2Conv {
    /// `L`, for the senders.
    pub lin_l: Linear,
    /// `R`, for the receivers. It is `None` with `share_weights`.
    pub lin_r: Option<Linear>,
    /// `E`, for the edges. It has no bias.
    pub lin_edge: Option<Linear>,
    /// `a`, of shape `[heads, d_head]`.
    pub attention: Param<Tensor<2>>,
    /// The bias, of shape `[d_output]`.
    pub bias: Option<Param<Tensor<1>>>,
    /// The dropout of the attention coefficients.
    pub dropout: Dropout,
    /// The slope of the scores' leaky ReLU below zero.
    pub negative_slope: f64,
    /// Whether `d_output` is `heads · d_head`; otherwise it is `d_head`.
    pub concat: bool,
}

impl Gatv2Conv {
    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`. A layer with a `d_edge` needs
    /// `edge_features`, with a row for each of the edges that the [`GatGraph`] was made from.
    ///
    /// # Panics
    ///
    /// If features are missing, or have the wrong shape or dtype, or if the features, the graph and the layer are not
    /// on the same device.
    #[track_caller]
    pub fn forward(
        &self,
        features: impl Into<Features>,
        graph: &GatGraph,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        or_panic(self.run(Call::one("Gatv2Conv::forward", features).with_rows(edge_features), graph))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_receiver]` to `[receivers, d_output]`.
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward).
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        graph: &GatGraph,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        or_panic(
            self.run(Call::two("Gatv2Conv::forward_bipartite", senders, receivers).with_rows(edge_features), graph),
        )
    }

    fn run(&self, mut call: Call, graph: &GatGraph) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, graph)?.cast(dtype));
        }
        let (edges, vector, mask) = (graph.edges(), self.attention.val(), call.mask.take());
        call.argument("graph").check_device(&edges.device(), &vector.device(), "the layer")?;
        let (heads, lin_r) = (vector.dims()[0], self.lin_r.as_ref().unwrap_or(&self.lin_l));
        let mapped = call.mapped_rows(graph.given_len(), self.lin_edge.as_ref().map(|it| &it.weight))?;
        let [(of_senders, senders), (of_receivers, receivers)] = call.ends();
        let left = split_heads(senders.map_by(of_senders, edges.senders().num_slots(), &self.lin_l)?, heads);
        let right = split_heads(receivers.map_by(of_receivers, edges.receivers().num_slots(), lin_r)?, heads);
        let mapped = mapped.map(|[rows, weight]| graph.edge_rows(rows).map(|rows| (rows, weight))).transpose()?;
        let by_head = if let Some(mask) = graph.mask(mask)? {
            // `attend` keeps no weights that a mask could change.
            let own = mapped.map(|(rows, weight)| linear(rows, weight, None, Epilogue::NONE)).transpose()?;
            let own = own.map(|rows| split_heads(rows, heads));
            let scores = edges.additive_score(left.clone(), right, vector, self.negative_slope, own)?;
            let kept = factors(edges.receivers().softmax(scores, 0)?, &self.dropout, Some(mask))?;
            edges.propagate_weighted(left, kept, Reduce::Sum)?
        } else {
            let options = Attention::additive(vector, self.negative_slope).with_dropout_of(&self.dropout);
            let options = mapped.into_iter().fold(options, |it, (rows, weight)| it.with_edge_features(rows, weight));
            edges.attend(right, left.clone(), left, options)?
        };
        add_linear(join_heads(by_head, self.concat), None, self.bias.as_ref().map(Param::val))
    }
}

impl Conv for Gatv2Conv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let (graph, rows) = (edges.looped_for(receivers.is_some())?, self.lin_edge.as_ref().and(edges.features()));
        self.run(Call::of("Gatv2Conv::convolve", senders, receivers, edges)?.with_rows(rows), &graph)
    }
}
