//! Graph attention whose ranking depends on the receiver.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::Attention;
use burn_scatter::internal::add_linear;

use super::heads::{check_heads, join_heads, probability, split_heads};
use super::parameters::matrix;
use crate::arguments::{Argument, or_panic};
use crate::{Features, GatGraph};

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
    /// The number of the receivers' input features, where it is not `d_input`.
    pub d_receiver: Option<usize>,
    /// The number of edge features, if the scores are to depend on any.
    pub d_edge: Option<usize>,
    /// Whether one linear map serves senders and receivers.
    #[config(default = false)]
    pub share_weights: bool,
    /// Whether the heads' outputs are set side by side; otherwise they are averaged.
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
    /// How the weights are drawn: by default, from Glorot's uniform distribution.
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
/// bias is added to the output, and no activation follows. Only edge features take memory for edges × features.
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
    /// `R`, for the receivers, unless it is `L`.
    pub lin_r: Option<Linear>,
    /// `E`, for the edges. It has no bias.
    pub lin_edge: Option<Linear>,
    /// `a`, of shape `[heads, d_head]`.
    pub attention: Param<Tensor<2>>,
    /// Of shape `[d_output]`.
    pub bias: Option<Param<Tensor<1>>>,
    /// When and how often attention is dropped.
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
    /// If features are missing, or have another shape, or another dtype than the layer, or if the features, the graph
    /// and the layer are not on one device.
    #[track_caller]
    pub fn forward(
        &self,
        features: impl Into<Features>,
        graph: &GatGraph,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        let features = features.into();
        or_panic(self.try_forward(
            "Gatv2Conv::forward",
            ["features"; 2],
            [features.clone(), features],
            graph,
            edge_features,
        ))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_receiver]` to `[receivers, d_output]`.
    ///
    /// # Panics
    ///
    /// As [`forward`](Self::forward) does.
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        graph: &GatGraph,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        let (names, features) = (["senders", "receivers"], [senders.into(), receivers.into()]);
        or_panic(self.try_forward("Gatv2Conv::forward_bipartite", names, features, graph, edge_features))
    }

    fn try_forward(
        &self,
        operation: &'static str,
        names: [&'static str; 2],
        [senders, receivers]: [Features; 2],
        graph: &GatGraph,
        edge_features: Option<Tensor<2>>,
    ) -> burn_scatter::Result<Tensor<2>> {
        let (argument, edges, vector) = (|name| Argument { operation, name }, graph.edges(), self.attention.val());
        argument("graph").check_device(&edges.device(), &vector.device(), "the layer")?;
        let (heads, lin_r) = (vector.dims()[0], self.lin_r.as_ref().unwrap_or(&self.lin_l));
        let left = split_heads(senders.map_by(argument(names[0]), edges.senders().num_slots(), &self.lin_l)?, heads);
        let right = split_heads(receivers.map_by(argument(names[1]), edges.receivers().num_slots(), lin_r)?, heads);
        let mut options = Attention::additive(vector, self.negative_slope).with_dropout(probability(&self.dropout));
        let weight = self.lin_edge.as_ref().map(|layer| &layer.weight);
        if let Some((features, weight)) =
            argument("edge_features").edge_features(edge_features, graph.given_len(), weight)?
        {
            options = options.with_edge_features(graph.edge_rows(features)?, weight);
        }
        let output = join_heads(edges.attend(right, left.clone(), left, options)?, self.concat);
        add_linear(output, None, self.bias.as_ref().map(Param::val))
    }
}
