//! Graph attention.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::nn::{Dropout, DropoutConfig};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::dense::{Epilogue, add_linear, linear};
use burn_scatter::{Edges, Reduce, Result};

use super::convolve::{Call, Conv};
use super::heads::{check_heads, factors, join_heads, split_heads};
use super::parameters::matrix;
use crate::arguments::or_panic;
use crate::{EdgeList, Features, GatGraph, leaky_relu};

/// The settings of a [`GatConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GatConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features of each head.
    pub d_head: usize,
    /// The number of heads.
    #[config(default = 1)]
    pub heads: usize,
    /// The number of input features of the receivers. If it is set, the receivers get a separate weight matrix.
    pub d_receiver: Option<usize>,
    /// Whether the heads' outputs are concatenated. Otherwise they are averaged.
    #[config(default = true)]
    pub concat: bool,
    /// The slope of the scores' leaky ReLU below zero.
    #[config(default = 0.2)]
    pub negative_slope: f64,
    /// The probability with which training drops an attention coefficient.
    #[config(default = 0.0)]
    pub dropout: f64,
    /// Whether to add a bias, which starts at zero.
    #[config(default = true)]
    pub bias: bool,
    /// How the weights are initialised: by default, from Glorot's uniform distribution.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
    /// The number of edge features, if the scores are to depend on any.
    pub d_edge: Option<usize>,
}

impl GatConvConfig {
    /// Makes the layer. As in Burn's layers, the weights are initialised on first use.
    ///
    /// # Panics
    ///
    /// If `heads` or `d_head` is 0, or `dropout` is outside `0..1`.
    pub fn init(&self, device: &Device) -> GatConv {
        let Self { heads, d_head, .. } = *self;
        check_heads("GatConvConfig::init", heads, d_head);
        let weight = |shape| matrix(&self.initializer, shape, device);
        let d_output = if self.concat { heads * d_head } else { d_head };
        GatConv {
            weight: weight([self.d_input, heads * d_head]),
            receiver_weight: self.d_receiver.map(|d_receiver| weight([d_receiver, heads * d_head])),
            sender_attention: weight([heads, d_head]),
            receiver_attention: weight([heads, d_head]),
            bias: self.bias.then(|| Initializer::Zeros.init([d_output], device)),
            dropout: DropoutConfig::new(self.dropout).init(),
            negative_slope: self.negative_slope,
            concat: self.concat,
            edge_weight: self.d_edge.map(|d_edge| weight([d_edge, heads * d_head])),
            edge_attention: self.d_edge.map(|_| weight([heads, d_head])),
        }
    }
}

/// Multi-head graph attention. With `h = x W`, each head gives `out[i] = Σ α[j → i] h[j]`, where `α`
/// is the softmax of `leaky_relu(s · h[j] + r · h[i])` over the edges that reach `i`.
///
/// From Veličković et al., "Graph Attention Networks", ICLR 2018. As in PyTorch Geometric, a bias is added to the
/// output, and no activation is applied.
///
/// Pass a [`GatGraph::new`] to add self-loops, or a [`GatGraph::as_given`] to add none. PyTorch Geometric's residual
/// connection is not supported.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{GatConvConfig, GatGraph};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let graph = GatGraph::new(&edges)?;
/// let layer = GatConvConfig::new(5, 4).with_heads(2).init(&device);
/// let (output, attention) = layer.forward_with_attention(Tensor::<2>::ones([3, 5], &device), &graph);
/// // Two edges and three self-loops.
/// assert_eq!((output.dims(), attention.dims()), ([3, 8], [5, 2]));
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct GatConv {
    /// `W`, of shape `[d_input, heads · d_head]`.
    pub weight: Param<Tensor<2>>,
    /// Replaces `W` for the receivers in the scores. Its shape is `[d_receiver, heads · d_head]`.
    pub receiver_weight: Option<Param<Tensor<2>>>,
    /// `s`, of shape `[heads, d_head]`.
    pub sender_attention: Param<Tensor<2>>,
    /// `r`, of shape `[heads, d_head]`.
    pub receiver_attention: Param<Tensor<2>>,
    /// The bias, of shape `[d_output]`.
    pub bias: Option<Param<Tensor<1>>>,
    /// The dropout of the attention coefficients. It draws its mask with [`burn_scatter::dropout`].
    pub dropout: Dropout,
    /// The slope of the scores' leaky ReLU below zero.
    pub negative_slope: f64,
    /// Whether `d_output` is `heads · d_head`; otherwise it is `d_head`.
    pub concat: bool,
    /// The counterpart of `W` for edge features, of shape `[d_edge, heads · d_head]`.
    pub edge_weight: Option<Param<Tensor<2>>>,
    /// The counterpart of `s` for edge features, of shape `[heads, d_head]`.
    pub edge_attention: Option<Param<Tensor<2>>>,
}

impl GatConv {
    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`.
    ///
    /// # Panics
    ///
    /// If the features have the wrong shape or dtype, or if the features, the graph and the layer are not on the same
    /// device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, graph: &GatGraph) -> Tensor<2> {
        or_panic(self.output(Call::one("GatConv::forward", features), graph))
    }

    /// Like [`forward`](Self::forward), but also returns the attention coefficients before dropout. Their shape is
    /// `[edges, heads]`, in the order of [`GatGraph::edges`].
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward).
    #[track_caller]
    pub fn forward_with_attention(&self, features: impl Into<Features>, graph: &GatGraph) -> (Tensor<2>, Tensor<2>) {
        or_panic(self.run(Call::one("GatConv::forward", features), graph))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_receiver]` to `[receivers, d_output]` and the attention.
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
    ) -> (Tensor<2>, Tensor<2>) {
        or_panic(self.run(Call::two("GatConv::forward_bipartite", senders, receivers), graph))
    }

    /// Like [`forward_with_attention`](Self::forward_with_attention), for a layer with a `d_edge`, whose scores also
    /// depend on the edge features. `edge_features` has a row for each edge that the [`GatGraph`] was built from.
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward), also for the edge features.
    #[track_caller]
    pub fn forward_with_edge_features(
        &self,
        features: impl Into<Features>,
        graph: &GatGraph,
        edge_features: Tensor<2>,
    ) -> (Tensor<2>, Tensor<2>) {
        or_panic(self.run(Call::one("GatConv::forward_with_edge_features", features).with_rows(edge_features), graph))
    }

    /// On a GPU, one primitive that keeps no attention takes far fewer launches.
    fn output(&self, mut call: Call, graph: &GatGraph) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.output(call, graph)?.cast(dtype));
        }
        let edges = graph.edges();
        if !edges.is_on_gpu() || edges.is_empty() || self.edge_weight.is_some() || call.mask.is_some() {
            return Ok(self.run(call, graph)?.0);
        }
        let (sent, received) = self.project(call, edges)?;
        let split = |rows| split_heads(rows, self.sender_attention.dims()[0]);
        // Burn fuses only operations that share a tensor, and two views of one do not.
        let sent = split(sent);
        let rows = [sent.clone(), received.map_or(sent, split)];
        let vectors = [self.sender_attention.val(), self.receiver_attention.val()];
        self.join(edges.attend_gat(rows, vectors, self.negative_slope, &self.dropout)?)
    }

    /// The senders' rows of `h`, and the receivers' unless they are the same.
    fn project(&self, call: Call, edges: &Edges) -> Result<(Tensor<2>, Option<Tensor<2>>)> {
        let (of_graph, are_same) = (call.argument("graph"), call.receivers.is_none() && self.receiver_weight.is_none());
        of_graph.check_device(&edges.device(), &self.weight.val().device(), "the layer")?;
        let [(of_senders, senders), (of_receivers, receivers)] = call.ends();
        let sent = senders.project(of_senders, edges.senders().num_slots(), self.weight.val())?;
        if are_same {
            return of_graph.one_node_set(edges).map(|_| (sent, None));
        }
        let weight = self.receiver_weight.as_ref().unwrap_or(&self.weight).val();
        Ok((sent, Some(receivers.project(of_receivers, edges.receivers().num_slots(), weight)?)))
    }

    /// Each sender's and each receiver's part of the scores, as `[nodes, heads]`.
    fn node_scores(&self, sent: Tensor<2>, received: Option<Tensor<2>>, blocks: &Tensor<2>) -> Result<[Tensor<2>; 2]> {
        let [for_senders, for_receivers] =
            [&self.sender_attention, &self.receiver_attention].map(|it| block_diagonal(it.val(), blocks));
        if received.is_some() || sent.dims()[0] == 0 {
            return Ok([product(sent.clone(), for_senders)?, product(received.unwrap_or(sent), for_receivers)?]);
        }
        // Such a narrow product takes as long as reading the rows, so one serves both.
        let (heads, both) = (for_senders.dims()[1], product(sent, Tensor::cat(vec![for_senders, for_receivers], 1))?);
        Ok([0, heads].map(|first| both.clone().narrow(1, first, heads)))
    }

    fn join(&self, by_head: Tensor<3>) -> Result<Tensor<2>> {
        add_linear(join_heads(by_head, self.concat), None, self.bias.as_ref().map(Param::val))
    }

    /// The output and the attention.
    fn run(&self, mut call: Call, graph: &GatGraph) -> Result<(Tensor<2>, Tensor<2>)> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return layer.run(call, graph).map(|(output, attention)| (output.cast(dtype), attention.cast(dtype)));
        }
        let (mapped, mask) = (call.mapped_rows(graph.given_len(), self.edge_weight.as_ref())?, call.mask.take());
        let edges = graph.edges();
        let (sent, received) = self.project(call, edges)?;
        let blocks = head_blocks(&self.sender_attention.val(), edges);
        let [of_senders, of_receivers] = self.node_scores(sent.clone(), received, &blocks)?;
        let mut scores = edges.senders().select(of_senders, 0)? + edges.receivers().select(of_receivers, 0)?;
        if let Some(([features, weight], vector)) = mapped.zip(self.edge_attention.as_ref()) {
            let own = product(features, product(weight, block_diagonal(vector.val(), &blocks))?)?;
            scores = scores + graph.edge_rows(own)?;
        }
        let attention = edges.receivers().softmax(leaky_relu(scores, self.negative_slope), 0)?;
        let kept = factors(attention.clone(), &self.dropout, graph.mask(mask)?)?;
        let by_head =
            edges.propagate_weighted(split_heads(sent, self.sender_attention.dims()[0]), kept, Reduce::Sum)?;
        Ok((self.join(by_head)?, attention))
    }
}

impl Conv for GatConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let (graph, rows) = (edges.looped_for(receivers.is_some())?, self.edge_weight.as_ref().and(edges.features()));
        self.output(Call::of("GatConv::convolve", senders, receivers, edges)?.with_rows(rows), &graph)
    }
}

/// The block-diagonal matrix that gives each head's dot product of `[nodes, heads · d_head]` with `[heads, d_head]`.
///
/// A product with it is faster than a broadcast and a sum over short rows.
fn block_diagonal(attention: Tensor<2>, blocks: &Tensor<2>) -> Tensor<2> {
    blocks.clone() * attention.reshape([blocks.dims()[0], 1])
}

/// The pattern of that matrix. Without edges no score is used, so the many empty relations of a sample upload nothing.
fn head_blocks(attention: &Tensor<2>, edges: &Edges) -> Tensor<2> {
    let ([heads, d_head], place) = (attention.dims(), (&attention.device(), attention.dtype()));
    if edges.is_empty() {
        return Tensor::zeros([heads * d_head, heads], place);
    }
    let is_own_head = |at: usize| f32::from(at / heads / d_head == at % heads);
    let blocks = TensorData::new((0..heads * d_head * heads).map(is_own_head).collect(), [heads * d_head, heads]);
    Tensor::from_data(blocks, place)
}

fn product(rows: Tensor<2>, weight: Tensor<2>) -> Result<Tensor<2>> {
    linear(rows, weight, None, Epilogue::NONE)
}
