//! The graph transformer.

use burn::config::Config;
use burn::module::{Module, Param};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::activation::sigmoid;
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{Epilogue, linear_sum};
use burn_scatter::internal::add_linear;
use burn_scatter::{Attention, Edges};

use super::heads::{check_heads, join_heads, probability, split_heads};
use crate::Features;
use crate::arguments::{Argument, or_panic};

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
    /// The number of the receivers' input features, where it is not `d_input`.
    pub d_receiver: Option<usize>,
    /// The number of edge features, if there are any.
    pub d_edge: Option<usize>,
    /// Whether the heads' outputs are set side by side; otherwise they are averaged.
    #[config(default = true)]
    pub concat: bool,
    /// Whether a node's own features count.
    #[config(default = true)]
    pub root_weight: bool,
    /// Whether a learnt gate mixes those with the messages; otherwise they are added.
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
/// 2021. The fields are named as in PyTorch Geometric. `E` maps the nodes, so nothing takes memory for edges × width.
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
    /// `K`
    pub lin_key: Linear,
    /// `Q`
    pub lin_query: Linear,
    /// `V`
    pub lin_value: Linear,
    /// `E`, which has no bias.
    pub lin_edge: Option<Linear>,
    /// `S`
    pub lin_skip: Option<Linear>,
    /// The gate, from the messages, `S x[i]` and their difference. It has no bias.
    pub lin_beta: Option<Linear>,
    /// When and how often attention is dropped.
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
    /// If features are missing, or have another shape, or another dtype than the layer, or if the features, the edges
    /// and the layer are not on one device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges, edge_features: Option<Tensor<2>>) -> Tensor<2> {
        let features = features.into();
        let (names, features) = (["features"; 2], [features.clone(), features]);
        or_panic(self.try_forward("TransformerConv::forward", names, features, edges, edge_features))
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
        edges: &Edges,
        edge_features: Option<Tensor<2>>,
    ) -> Tensor<2> {
        let (names, features) = (["senders", "receivers"], [senders.into(), receivers.into()]);
        or_panic(self.try_forward("TransformerConv::forward_bipartite", names, features, edges, edge_features))
    }

    fn try_forward(
        &self,
        operation: &'static str,
        names: [&'static str; 2],
        [senders, receivers]: [Features; 2],
        edges: &Edges,
        edge_features: Option<Tensor<2>>,
    ) -> burn_scatter::Result<Tensor<2>> {
        let argument = |name| Argument { operation, name };
        argument("edges").check_device(&edges.device(), &self.lin_key.weight.val().device(), "the layer")?;
        let of_senders = |layer| senders.clone().map_by(argument(names[0]), edges.senders().num_slots(), layer);
        let of_receivers = |layer| receivers.clone().map_by(argument(names[1]), edges.receivers().num_slots(), layer);
        let mapped = [of_receivers(&self.lin_query)?, of_senders(&self.lin_key)?, of_senders(&self.lin_value)?];
        let [query, key, value] = mapped.map(|rows| split_heads(rows, self.heads));

        let mut options = Attention::dot(1.0 / (key.dims()[2] as f64).sqrt()).with_dropout(probability(&self.dropout));
        let weight = self.lin_edge.as_ref().map(|layer| &layer.weight);
        if let Some((features, weight)) = argument("edge_features").edge_features(edge_features, edges.len(), weight)? {
            options = options.with_edge_features(features, weight);
        }
        let messages = join_heads(edges.attend(query, key, value, options)?, self.concat);
        match (&self.lin_skip, &self.lin_beta, &receivers) {
            (None, ..) => Ok(messages),
            (Some(skip), None, Features::Dense(own)) => {
                add_linear(messages, Some((own.clone(), skip.weight.val())), skip.bias.as_ref().map(Param::val))
            }
            (Some(skip), None, _) => Ok(messages + of_receivers(skip)?),
            (Some(skip), Some(gate), _) => gated(messages, of_receivers(skip)?, gate.weight.val()),
        }
    }
}

/// Mixes the two by the sigmoid of `[messages, own, messages − own] · weight`.
fn gated(messages: Tensor<2>, own: Tensor<2>, weight: Tensor<2>) -> burn_scatter::Result<Tensor<2>> {
    let width = messages.dims()[1];
    let [a, b, c] = [0, 1, 2].map(|at| weight.clone().narrow(0, at * width, width));
    let share = sigmoid(linear_sum((messages.clone(), a + c.clone()), (own.clone(), b - c), None, Epilogue::NONE)?);
    Ok((own - messages.clone()) * share + messages)
}
