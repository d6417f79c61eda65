//! The multi-layer perceptron.

use burn::config::Config;
use burn::module::Module;
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{self, Epilogue};
use burn_scatter::nn::{LayerNorm, LayerNormConfig};

use super::{FirstLinear, Network, Nonlinearity, linear};
use crate::arguments::or_panic;
use crate::precision::on_rows;

// Burn loads no config that lacks a key, unless that is an `Option`. So newer settings are.
/// The settings of an [`Mlp`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct MlpConfig {
    /// The number of features of the input, of each hidden layer and of the output.
    pub sizes: Vec<usize>,
    /// Whether hidden layers are batch-normalised before their activation. PyTorch Geometric's default is true.
    #[config(default = false)]
    pub batch_norm: bool,
    /// Whether each row of a hidden layer is normalised before its activation: by default, not.
    pub layer_norm: Option<bool>,
    /// What follows each hidden layer: by default, a ReLU.
    pub activation: Option<Nonlinearity>,
}

impl MlpConfig {
    /// Makes the network, from Burn's `Linear` layers with their defaults.
    ///
    /// # Panics
    ///
    /// If there are fewer than two sizes, or both kinds of normalisation.
    pub fn init(&self, device: &Device) -> Mlp {
        let [_, hidden @ .., _] = self.sizes.as_slice() else {
            panic!("MlpConfig::init: `sizes` is {:?}; expected at least an input and an output size", self.sizes);
        };
        let layer_norm = self.layer_norm.unwrap_or(false);
        assert!(!(layer_norm && self.batch_norm), "MlpConfig::init: both `batch_norm` and `layer_norm` are set");
        let sizes_if = |is_wanted| hidden.iter().copied().filter(move |_| is_wanted);
        Mlp {
            lins: self.sizes.windows(2).map(|pair| LinearConfig::new(pair[0], pair[1]).init(device)).collect(),
            norms: sizes_if(self.batch_norm).map(|size| BatchNormConfig::new(size).init(device)).collect(),
            layer_norms: sizes_if(layer_norm).map(|size| LayerNormConfig::new(size).init(device)).collect(),
            activation: self.activation.unwrap_or(Nonlinearity::Relu),
        }
    }
}

/// Linear layers with an activation between each two. Its fields are named as in PyTorch Geometric's `MLP`.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct Mlp {
    /// The layers, in order.
    pub lins: Vec<Linear>,
    /// One for each hidden layer, or none.
    pub norms: Vec<BatchNorm>,
    /// Likewise.
    layer_norms: Vec<LayerNorm>,
    /// What follows each hidden layer.
    #[module(skip)]
    pub activation: Nonlinearity,
}

impl Mlp {
    /// Runs the `linear` step of layer `at`, and what lies between that and the next.
    fn layer(&self, at: usize, linear: impl FnOnce(Epilogue) -> burn_scatter::Result<Tensor<2>>) -> Tensor<2> {
        let activation = if at + 1 < self.lins.len() { self.activation } else { Nonlinearity::Identity };
        or_panic(activation.after(|epilogue| match (self.norms.get(at), self.layer_norms.get(at)) {
            (Some(norm), _) => dense::batch_norm(linear(Epilogue::NONE)?, norm, epilogue),
            (_, Some(norm)) => Ok(norm.forward_with(linear(Epilogue::NONE)?, epilogue)),
            _ => linear(epilogue),
        }))
    }

    fn layers_from(&self, first: usize, rows: Tensor<2>) -> Tensor<2> {
        (first..self.lins.len())
            .fold(rows, |rows, at| self.layer(at, |epilogue| linear(&self.lins[at], rows, epilogue)))
    }

    pub(crate) fn split(&self) -> FirstLinear<'_> {
        let first = FirstLinear::new(&self.lins[0]);
        if self.lins.len() == 1 {
            return first;
        }
        first.followed_by(|rows| self.layers_from(1, self.layer(0, |epilogue| dense::activate(rows, epilogue))))
    }
}

impl Network for Mlp {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        on_rows(self, rows, |network, rows| network.layers_from(0, rows))
    }

    fn first_linear(&self) -> Option<FirstLinear<'_>> {
        (!self.lins.is_empty()).then(|| self.split())
    }
}
