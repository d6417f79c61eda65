//! The interaction block of SchNet.

use std::f64::consts::PI;

use burn::config::Config;
use burn::module::{Initializer, Module};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::elementary::cos;
use burn_scatter::{Combine, Edges, Reduce, Result};

use super::convolve::{Call, Conv};
use crate::arguments::or_panic;
use crate::dense::linear;
use crate::messages::{masked, message_factors};
use crate::precision::working;
use crate::{EdgeList, Features, Mlp, MlpConfig, Network, Nonlinearity};

/// The settings of a [`SchNetBlock`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct SchNetBlockConfig {
    /// The number of features of an atom, in both the input and the output.
    pub d_model: usize,
    /// The number of edge features, usually Gaussians of the distance.
    pub d_edge: usize,
    /// The number of filters.
    pub filters: usize,
    /// The distance at which messages have faded to 0.
    pub cutoff: f64,
}

impl SchNetBlockConfig {
    /// Makes the block, with weights from Glorot's uniform distribution and biases of 0.
    ///
    /// # Panics
    ///
    /// If the cutoff is not positive and finite.
    pub fn init(&self, device: &Device) -> SchNetBlock {
        let Self { d_model, d_edge, filters, cutoff } = *self;
        let is_usable = cutoff > 0.0 && cutoff.is_finite();
        assert!(is_usable, "SchNetBlockConfig::init: `cutoff` is {cutoff}; expected a finite distance above 0");
        let linear = |inputs, outputs, has_bias: bool| {
            let config = LinearConfig::new(inputs, outputs).with_initializer(Initializer::XavierUniform { gain: 1.0 });
            Linear { bias: has_bias.then(|| Initializer::Zeros.init([outputs], device)), ..config.init(device) }
        };
        let config =
            MlpConfig::new(vec![d_edge, filters, filters]).with_activation(Some(Nonlinearity::ShiftedSoftplus));
        let mut mlp = config.init(device);
        mlp.lins = vec![linear(d_edge, filters, true), linear(filters, filters, true)];
        let (lin1, lin2) = (linear(d_model, filters, false), linear(filters, d_model, true));
        SchNetBlock { mlp, lin1, lin2, lin: linear(d_model, d_model, true), cutoff }
    }
}

/// A continuous-filter convolution:
/// `out[i] = lin(softplus(lin2(Σ lin1(x[j]) · mlp(e[j → i]) · fade(d[j → i]))))`.
///
/// From Schütt et al., "SchNet: A continuous-filter convolutional neural network for modeling quantum interactions",
/// NeurIPS 2017. It is PyTorch Geometric's `InteractionBlock`, whose result a model adds to `x`. `examples/schnet` has
/// a whole model.
///
/// `fade` is half a cosine wave that reaches 0 at the cutoff. An edge beyond the cutoff sends nothing, whereas in
/// PyTorch Geometric the cosine rises again.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct SchNetBlock {
    /// Computes each edge's filter. It needs memory for edges × filters.
    pub mlp: Mlp,
    /// The linear layer before the convolution.
    pub lin1: Linear,
    /// The linear layer after the convolution.
    pub lin2: Linear,
    /// The linear layer after the activation.
    pub lin: Linear,
    /// The distance at which messages have faded to 0.
    pub cutoff: f64,
}

impl SchNetBlock {
    /// Maps `[atoms, d_model]` to the same shape, with `distances` of `[edges]` and `edge_features` of
    /// `[edges, d_edge]`.
    ///
    /// # Panics
    ///
    /// If a tensor has the wrong shape or dtype, or if the tensors, the edges and the block are not on the same device.
    #[track_caller]
    pub fn forward(
        &self,
        features: impl Into<Features>,
        edges: &Edges,
        distances: Tensor<1>,
        edge_features: Tensor<2>,
    ) -> Tensor<2> {
        or_panic(self.run(Call::one("SchNetBlock::forward", features).with_rows(edge_features), edges, distances))
    }

    fn run(&self, mut call: Call, edges: &Edges, distances: Tensor<1>) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            call.argument("distances").check_dtype(distances.dtype(), dtype, "the features")?;
            return Ok(layer.run(call, edges, distances.cast(working(dtype)))?.cast(dtype));
        }
        let (argument, like) = (call.argument("features"), self.lin1.weight.val());
        call.argument("edges").check_device(&edges.device(), &like.device(), "the layer")?;
        call.argument("distances").check_like(&distances, ([edges.len()], "with one for each edge"), &like)?;
        let rows = call.mapped_rows(edges.len(), Some(&self.mlp.lins[0].weight))?;
        let [rows, _] = call.needs(rows, "features")?;
        let sent = call.senders.map_by(argument, edges.senders().num_slots(), &self.lin1)?;
        let mut filters = masked(self.mlp.forward(rows), message_factors(edges, call.mask, Reduce::Sum));
        if !edges.is_empty() {
            let angles = distances.clamp(-self.cutoff, self.cutoff) * (PI / self.cutoff);
            filters = filters * (cos(angles) * 0.5 + 0.5).unsqueeze_dim(1);
        }
        let sums = edges.propagate_with(sent, filters, Combine::Mul, Reduce::Sum)?;
        let hidden = Nonlinearity::ShiftedSoftplus.after(|epilogue| linear(&self.lin2, sums, epilogue))?;
        Ok(Network::forward(&self.lin, hidden))
    }
}

/// Uses the edges' weights as the distances.
impl Conv for SchNetBlock {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let call = Call::as_given("SchNetBlock::convolve", senders, receivers, edges)?.with_rows(edges.features());
        let distances = call.needs(edges.weights(), "weights")?;
        self.run(call, edges.plain()?, distances)
    }
}
