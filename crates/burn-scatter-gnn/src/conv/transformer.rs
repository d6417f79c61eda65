//! The graph transformer.

use burn::config::Config;
use burn::module::{Module, Param};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{Epilogue, add_linear, linear, linear_sum};
use burn_scatter::{Attention, Edges, Reduce, Result};

use super::convolve::{Call, Conv};
use super::heads::{check_heads, factors, join_heads, split_heads};
use crate::arguments::or_panic;
use crate::dense::sigmoid;
use crate::{EdgeList, Features};

/// The settings of a [`TransformerConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct TransformerConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features of each head.
    pub d_head: usize,
    /// The number of heads.
    #[config(default = 1)]
    pub heads: usize,
    /// The number of input features of the receivers, if it differs from `d_input`.
    pub d_receiver: Option<usize>,
    /// The number of edge features, if there are any.
    pub d_edge: Option<usize>,
    /// Whether the heads' outputs are concatenated. Otherwise they are averaged.
    #[config(default = true)]
    pub concat: bool,
    /// Whether a node's own features contribute to its output.
    #[config(default = true)]
    pub root_weight: bool,
    /// Whether a learnt gate mixes a node's own features with its messages. Otherwise they are added.
    #[config(default = false)]
    pub beta: bool,
    /// The probability with which training drops an attention coefficient.
    #[config(default = 0.0)]
    pub dropout: f64,
    /// Whether the linear maps of the nodes have biases.
    #[config(default = true)]
    pub bias: bool,
}

impl TransformerConvConfig {
    /// Makes the layer, from Burn's `Linear` layers with their defaults.
    ///
    /// # Panics
    ///
    /// If `heads` or `d_head` is 0, or `dropout` is outside `0..1`.
    pub fn init(&self, device: &Device) -> TransformerConv {
        let Self { d_input, heads, d_head, bias, .. } = *self;
        check_heads("TransformerConvConfig::init", heads, d_head);
        let linear = |inputs, outputs, bias| LinearConfig::new(inputs, outputs).with_bias(bias).init(device);
        let (d_receiver, width) = (self.d_receiver.unwrap_or(d_input), heads * d_head);
        let d_output = if self.concat { width } else { d_head };
        TransformerConv {
            lin_key: linear(d_input, width, bias),
            lin_query: linear(d_receiver, width, bias),
            lin_value: linear(d_input, width, bias),
            lin_edge: self.d_edge.map(|d_edge| linear(d_edge, width, false)),
            lin_skip: self.root_weight.then(|| linear(d_receiver, d_output, bias)),
            lin_beta: (self.root_weight && self.beta).then(|| linear(3 * d_output, 1, false)),
            dropout: DropoutConfig::new(self.dropout).init(),
            heads,
            concat: self.concat,
        }
    }
}

/// A transformer over a graph's edges. Each head gives `Σ α[j → i] (V x[j] + E e[j → i])`, where `α` is the softmax of
/// `⟨Q x[i], K x[j] + E e[j → i]⟩ / √d_head` over the edges that reach `i`. Then `S x[i]` is added.
///
/// From Shi et al., "Masked Label Prediction: Unified Message Passing Model for Semi-Supervised Classification", IJCAI
/// 2021. The fields are named as in PyTorch Geometric. It does not return the attention. The product with `E` is
/// computed on the nodes, so the layer needs no memory for edges × width.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::TransformerConvConfig;
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let layer = TransformerConvConfig::new(5, 4).with_heads(2).with_d_edge(Some(6)).init(&device);
/// let output = layer.forward(Tensor::<2>::ones([3, 5], &device), &edges, Some(Tensor::ones([2, 6], &device)));
/// assert_eq!(output.dims(), [3, 8]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct TransformerConv {
    /// `K`, for the keys.
    pub lin_key: Linear,
    /// `Q`, for the queries.
    pub lin_query: Linear,
    /// `V`, for the values.
    pub lin_value: Linear,
    /// `E`, for the edge features. It has no bias.
    pub lin_edge: Option<Linear>,
    /// `S`, for a node's own features.
    pub lin_skip: Option<Linear>,
    /// The gate, from the messages, `S x[i]` and their difference. It has no bias.
    pub lin_beta: Option<Linear>,
    /// The dropout of the attention coefficients.
    pub dropout: Dropout,
    /// The number of heads.
    pub heads: usize,
    /// Whether `d_output` is `heads · d_head`; otherwise it is `d_head`.
    pub concat: bool,
}

impl TransformerConv {
    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`. A layer with a `d_edge` needs
    /// `edge_features` of `[edges, d_edge]`.
    ///
    /// # Panics
    ///
    /// If features are missing, or have the wrong shape or dtype, or if the features, the edges and the layer are not
    /// on the same device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges, edge_features: Option<Tensor<2>>) -> Tensor<2> {
        or_panic(self.run(Call::one("TransformerConv::forward", features).with_rows(edge_features), edges))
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
        edges: &Edges,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        or_panic(
            self.run(
                Call::two("TransformerConv::forward_bipartite", senders, receivers).with_rows(edge_features),
                edges,
            ),
        )
    }

    fn run(&self, mut call: Call, edges: &Edges) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges)?.cast(dtype));
        }
        let (like, mask) = (self.lin_key.weight.val(), call.mask.take());
        call.argument("edges").check_device(&edges.device(), &like.device(), "the layer")?;
        let carried = call.mapped_rows(edges.len(), self.lin_edge.as_ref().map(|it| &it.weight))?;
        let [(first, senders), (second, receivers)] = call.ends();
        let of_senders = |layer| senders.clone().map_by(first, edges.senders().num_slots(), layer);
        let of_receivers = |layer| receivers.clone().map_by(second, edges.receivers().num_slots(), layer);
        let mapped = [of_receivers(&self.lin_query)?, of_senders(&self.lin_key)?, of_senders(&self.lin_value)?];
        let by_head = self.attend(edges, mapped.map(|rows| split_heads(rows, self.heads)), carried, mask)?;
        let messages = join_heads(by_head, self.concat);
        match (&self.lin_skip, &self.lin_beta, &receivers) {
            (None, ..) => Ok(messages),
            (Some(skip), None, Features::Dense(own)) => {
                add_linear(messages, Some((own.clone(), skip.weight.val())), skip.bias.as_ref().map(Param::val))
            }
            (Some(skip), None, _) => Ok(messages + of_receivers(skip)?),
            (Some(skip), Some(gate), _) => gated(messages, of_receivers(skip)?, gate.weight.val()),
        }
    }

    /// `carried` has the edges' features and the weight that maps them.
    fn attend(
        &self,
        edges: &Edges,
        [query, key, value]: [Tensor<3>; 3],
        carried: Option<[Tensor<2>; 2]>,
        mask: Option<Tensor<1>>,
    ) -> Result<Tensor<3>> {
        let (scale, receivers) = (1.0 / (key.dims()[2] as f64).sqrt(), edges.receivers());
        if mask.is_none() {
            let options = Attention::dot(scale).with_dropout_of(&self.dropout);
            let options = carried.into_iter().fold(options, |it, [rows, weight]| it.with_edge_features(rows, weight));
            return edges.attend(query, key, value, options);
        }
        // `attend` keeps no weights that a mask could change.
        let own = carried.map(|[rows, weight]| linear(rows, weight, None, Epilogue::NONE)).transpose()?;
        let sent = |rows| {
            let own = own.iter().map(|own| split_heads(own.clone(), self.heads));
            Result::<_>::Ok(own.fold(edges.senders().select(rows, 0)?, Tensor::add))
        };
        let scores = (receivers.select(query, 0)? * sent(key)?).sum_dim(2).squeeze_dim(2) * scale;
        let kept = factors(receivers.softmax(scores, 0)?, &self.dropout, mask)?;
        receivers.reduce(sent(value)? * kept.unsqueeze_dim(2), 0, Reduce::Sum)
    }
}

impl Conv for TransformerConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let rows = self.lin_edge.as_ref().and(edges.features());
        self.run(Call::of("TransformerConv::convolve", senders, receivers, edges)?.with_rows(rows), edges.plain()?)
    }
}

/// Mixes the two by the sigmoid of `[messages, own, messages − own] · weight`.
fn gated(messages: Tensor<2>, own: Tensor<2>, weight: Tensor<2>) -> Result<Tensor<2>> {
    let width = messages.dims()[1];
    let [a, b, c] = [0, 1, 2].map(|at| weight.clone().narrow(0, at * width, width));
    let share = sigmoid(linear_sum((messages.clone(), a + c.clone()), (own.clone(), b - c), None, Epilogue::NONE)?)?;
    Ok((own - messages.clone()) * share + messages)
}
