//! The GPS layer: messages along edges beside attention within each graph.

use burn::config::Config;
use burn::module::{Initializer, Module, ModuleDisplay};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Shape, Tensor};
use burn_scatter::dense::{self, Epilogue};
use burn_scatter::elementary::inverse_sqrt;
use burn_scatter::nn::{BatchNorm, BatchNormConfig, Dropout, DropoutConfig, LayerNorm, LayerNormConfig};
use burn_scatter::{Reduce, Result, Segments};

use super::convolve::{Call, Conv};
use crate::dense::linear;
use crate::{EdgeList, Features, Mlp, MlpConfig, Network, Nonlinearity};

/// The values over which a [`GpsConv`] computes the mean and variance for normalisation.
#[derive(Config, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpsNorm {
    /// No normalisation: PyTorch Geometric's `norm=None`.
    Off,
    /// Each column of the batch: `norm="batch_norm"`.
    Batch,
    /// All nodes and columns of each graph: `norm="layer_norm"`.
    Graph,
    /// Each node's row: `norm="layer_norm"` with `norm_kwargs={"mode": "node"}`.
    Node,
}

/// The settings of a [`GpsConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GpsConvConfig {
    /// The number of features of a node, in both the input and the output.
    pub d_model: usize,
    /// The number of heads. It must divide `d_model`.
    #[config(default = 1)]
    pub heads: usize,
    /// The probability of dropout after each of the layer's parts, in training. The attention's weights are never
    /// dropped.
    #[config(default = 0.0)]
    pub dropout: f64,
    /// The activation in the final MLP.
    #[config(default = "Nonlinearity::Relu")]
    pub activation: Nonlinearity,
    /// The kind of the three normalisations.
    #[config(default = "GpsNorm::Batch")]
    pub norm: GpsNorm,
}

impl GpsConvConfig {
    /// Makes the layer around `conv`, whose output must be as wide as its input. With `None`, the layer has only
    /// attention.
    ///
    /// # Panics
    ///
    /// If the heads do not divide the features evenly, or `dropout` is outside `0..1`.
    pub fn init<C: Conv + Module + ModuleDisplay>(&self, conv: Option<C>, device: &Device) -> GpsConv<C> {
        let Self { d_model, heads, dropout, activation, norm } = *self;
        let divides = d_model > 0 && d_model.is_multiple_of(heads);
        assert!(divides, "GpsConvConfig::init: `d_model` is {d_model}; expected a multiple of the {heads} heads");
        let linear = |config: LinearConfig| Linear {
            bias: Some(Initializer::Zeros.init([config.d_output], device)),
            ..config.init(device)
        };
        let three_if = |is_wanted| (0..3).filter(move |_| is_wanted);
        let network = MlpConfig::new(vec![d_model, 2 * d_model, d_model]).with_activation(Some(activation));
        GpsConv {
            conv,
            in_proj: linear(
                LinearConfig::new(d_model, 3 * d_model).with_initializer(Initializer::XavierUniform { gain: 1.0 }),
            ),
            out_proj: linear(LinearConfig::new(d_model, d_model)),
            mlp: network.with_dropout(Some(dropout)).init(device),
            norms: three_if(norm == GpsNorm::Batch).map(|_| BatchNormConfig::new(d_model).init(device)).collect(),
            layer_norms: three_if(matches!(norm, GpsNorm::Graph | GpsNorm::Node))
                .map(|_| LayerNormConfig::new(d_model).init(device))
                .collect(),
            dropout: DropoutConfig::new(dropout).init(),
            heads,
            norm,
        }
    }
}

/// A graph transformer's layer: `y = norm(x + conv(x)) + norm(x + attention(x))`, and then `norm(y + mlp(y))`.
///
/// From Rampášek et al., "Recipe for a General, Powerful, Scalable Graph Transformer", NeurIPS 2022. `conv` can be any
/// [`Conv`]. Each node attends to all nodes of its own graph without padding, through [`Segments::attend`]. Attention
/// does not see the edges, so a model usually adds [random-walk encodings](burn_scatter_sample::random_walk_encoding)
/// to its input.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter_gnn::*;
/// # let device = Device::flex();
/// let pair = Graph::new(vec![0, 1], &[1, 0], 2)?.with_features(Table::dense(vec![1.0; 16], 8)?)?;
/// let batch = GraphBatch::from_host([&pair, &pair], &device)?;
/// let layer = GpsConvConfig::new(8).with_heads(2).init(Some(SageConvConfig::new(8, 8).init(&device)), &device);
/// assert_eq!(layer.forward(batch.features.clone(), &batch.edge_list(), &batch.graphs)?.dims(), [4, 8]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct GpsConv<C> {
    /// The layer that passes messages along the edges.
    pub conv: Option<C>,
    /// Projects the input to the concatenated queries, keys and values.
    pub in_proj: Linear,
    /// Projects the concatenated outputs of the heads.
    pub out_proj: Linear,
    /// The final MLP.
    pub mlp: Mlp,
    norms: Vec<BatchNorm>,
    layer_norms: Vec<LayerNorm>,
    dropout: Dropout,
    heads: usize,
    #[module(skip)]
    norm: GpsNorm,
}

impl<C: Conv + Module + ModuleDisplay> GpsConv<C> {
    /// Maps `[nodes, d_model]` to the same shape, where `graphs` gives each node's graph. The edges' mask applies to
    /// the messages along them, and not to the attention.
    ///
    /// # Errors
    ///
    /// Features with the wrong shape, dtype or device, a `conv` that changes the shape, and the errors of that layer.
    pub fn forward(&self, features: impl Into<Features>, edges: &EdgeList, graphs: &Segments) -> Result<Tensor<2>> {
        self.run(Call::one("GpsConv::forward", features).with_rows(edges.features()), edges, graphs)
    }

    fn run(&self, mut call: Call, edges: &EdgeList, graphs: &Segments) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            let edges = call.rows.take().into_iter().try_fold(edges.clone(), EdgeList::with_features)?;
            return Ok(layer.run(call, &edges, graphs)?.cast(dtype));
        }
        let (weight, of_conv) = (self.out_proj.weight.val(), call.argument("conv"));
        let shape = [graphs.len(), weight.dims()[0]];
        call.senders.check(call.argument("features"), shape, &weight)?;
        call.argument("graphs").check_device(&graphs.device(), &weight.device(), "the layer")?;
        let x = call.senders.into_dense()?;
        if graphs.is_empty() {
            return Ok(x);
        }
        let residual = |at, x, change| self.normalize(at, self.dropout.forward(change) + x, graphs);
        let mut sum = residual(1, x.clone(), self.attend(x.clone(), graphs)?)?;
        if let Some(conv) = &self.conv {
            let messages = conv.convolve(x.clone().into(), None, edges)?;
            of_conv.check_shape(messages.dims(), shape, "that of its input")?;
            sum = sum + residual(0, x, messages)?;
        }
        residual(2, sum.clone(), self.mlp.forward(sum))
    }

    fn attend(&self, x: Tensor<2>, graphs: &Segments) -> Result<Tensor<2>> {
        let [nodes, width] = x.dims();
        let project = |at: usize| {
            let weight = self.in_proj.weight.val().narrow(1, at * width, width);
            let bias = self.in_proj.bias.as_ref().map(|bias| bias.val().narrow(0, at * width, width));
            let rows = dense::linear(x.clone(), weight, bias, Epilogue::NONE)?;
            Result::<_>::Ok(rows.reshape(Shape::new([nodes, self.heads, width / self.heads])))
        };
        let mixed = graphs.attend(project(0)?, project(1)?, project(2)?)?;
        linear(&self.out_proj, mixed.reshape(Shape::new([nodes, width])), Epilogue::NONE)
    }

    fn normalize(&self, at: usize, rows: Tensor<2>, graphs: &Segments) -> Result<Tensor<2>> {
        match self.norm {
            GpsNorm::Off => Ok(rows),
            GpsNorm::Batch => Ok(self.norms[at].forward(rows)),
            GpsNorm::Node => Ok(self.layer_norms[at].forward(rows)),
            GpsNorm::Graph => {
                let (norm, share) = (&self.layer_norms[at], 1.0 / rows.dims()[1] as f64);
                let mean = |rows: Tensor<2>| graphs.select(graphs.reduce(rows.sum_dim(1) * share, 0, Reduce::Mean)?, 0);
                let centred = rows.clone() - mean(rows)?;
                let scale = inverse_sqrt(mean(centred.clone() * centred.clone())? + norm.epsilon);
                let scaled = centred * scale * norm.gamma.val().unsqueeze();
                dense::add_linear(scaled, None, norm.beta.as_ref().map(|beta| beta.val()))
            }
        }
    }
}
