//! The multi-layer perceptron.

use burn::config::Config;
use burn::module::Module;
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{self, Epilogue};
use burn_scatter::nn::{Dropout, DropoutConfig, LayerNorm, LayerNormConfig};

use super::{FirstLinear, Network, Nonlinearity, linear};
use crate::arguments::or_panic;
use crate::precision::on_rows;

// Burn loads no config that lacks a key, unless that is an `Option`. So newer settings are.
/// The settings of an [`Mlp`], which have the names of PyTorch Geometric's.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter_gnn::{MlpConfig, Network, Nonlinearity};
/// # let device = Device::flex();
/// // MLP([3, 8, 2], act="tanh", norm=None, dropout=0.5, plain_last=False)
/// let config = MlpConfig::new(vec![3, 8, 2]).with_activation(Some(Nonlinearity::Tanh));
/// let network = config.with_dropout(Some(0.5)).with_plain_last(Some(false)).init(&device);
/// assert!(network.forward(Tensor::ones([4, 3], &device) * 99).abs().max().into_scalar::<f32>() <= 1.0);
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct MlpConfig {
    /// The number of features of the input, of each hidden layer and of the output.
    pub sizes: Vec<usize>,
    /// Whether hidden layers are batch-normalised before their activation. PyTorch Geometric's default is true.
    #[config(default = false)]
    pub batch_norm: bool,
    /// Whether hidden layers are layer-normalised before their activation, like PyTorch Geometric's `mode="node"`. The
    /// default is false.
    pub layer_norm: Option<bool>,
    /// The activation after each hidden layer. The default is ReLU.
    pub activation: Option<Nonlinearity>,
    /// The probability of dropout at the end of each hidden layer, in training: by default, 0.
    pub dropout: Option<f64>,
    /// Whether the activation comes before the normalisation: by default, it comes after.
    pub act_first: Option<bool>,
    /// Whether the last layer is purely linear. The default is true. If it is false, the last layer also gets
    /// normalisation, activation and dropout.
    pub plain_last: Option<bool>,
}

impl MlpConfig {
    /// Makes the network, from Burn's `Linear` layers with their defaults.
    ///
    /// # Panics
    ///
    /// If there are fewer than two sizes, both kinds of normalisation, or a probability of dropout outside `0..1`.
    pub fn init(&self, device: &Device) -> Mlp {
        let [_, _, ..] = self.sizes.as_slice() else {
            panic!("MlpConfig::init: `sizes` is {:?}; expected at least an input and an output size", self.sizes);
        };
        let layer_norm = self.layer_norm.unwrap_or(false);
        assert!(
            !(layer_norm && self.batch_norm),
            "MlpConfig::init: both `batch_norm` and `layer_norm` are set; choose one"
        );
        let plain_last = self.plain_last.unwrap_or(true);
        let hidden = &self.sizes[1..self.sizes.len() - usize::from(plain_last)];
        let sizes_if = |is_wanted| hidden.iter().copied().filter(move |_| is_wanted);
        Mlp {
            lins: self.sizes.windows(2).map(|pair| LinearConfig::new(pair[0], pair[1]).init(device)).collect(),
            norms: sizes_if(self.batch_norm).map(|size| BatchNormConfig::new(size).init(device)).collect(),
            layer_norms: sizes_if(layer_norm).map(|size| LayerNormConfig::new(size).init(device)).collect(),
            activation: self.activation.unwrap_or(Nonlinearity::Relu),
            dropout: self.dropout.map(|probability| DropoutConfig::new(probability).init()),
            act_first: self.act_first.unwrap_or(false),
            plain_last,
        }
    }
}

/// A multi-layer perceptron: linear layers with activations between them. Its fields are named as in PyTorch
/// Geometric's `MLP`. Unlike that one, it has no normalisation by default.
///
/// For an input with a single row, batch normalisation uses its running statistics. Those statistics never get a
/// gradient, even after `unfreeze`.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct Mlp {
    /// The layers, in order.
    pub lins: Vec<Linear>,
    /// The batch normalisation of each hidden layer. It is empty without `batch_norm`.
    pub norms: Vec<BatchNorm>,
    /// Likewise.
    layer_norms: Vec<LayerNorm>,
    /// The activation after each hidden layer.
    #[module(skip)]
    pub activation: Nonlinearity,
    dropout: Option<Dropout>,
    act_first: bool,
    plain_last: bool,
}

impl Mlp {
    /// Runs the `linear` step of layer `at`, and what lies between that and the next.
    fn layer(&self, at: usize, linear: impl FnOnce(Epilogue) -> burn_scatter::Result<Tensor<2>>) -> Tensor<2> {
        if self.plain_last && at + 1 == self.lins.len() {
            return or_panic(linear(Epilogue::NONE));
        }
        let norms = (self.norms.get(at), self.layer_norms.get(at));
        let (before, after) = match self.act_first && !matches!(norms, (None, None)) {
            true => (self.activation, Nonlinearity::Identity),
            false => (Nonlinearity::Identity, self.activation),
        };
        or_panic(after.with_dropout_after(self.dropout.as_ref(), |epilogue| match norms {
            (Some(norm), _) => dense::batch_norm(before.after(linear)?, norm, epilogue),
            (_, Some(norm)) => Ok(norm.forward_with(before.after(linear)?, epilogue)),
            _ => linear(epilogue),
        }))
    }

    fn layers_from(&self, first: usize, rows: Tensor<2>) -> Tensor<2> {
        (first..self.lins.len())
            .fold(rows, |rows, at| self.layer(at, |epilogue| linear(&self.lins[at], rows, epilogue)))
    }

    pub(crate) fn split(&self) -> FirstLinear<'_> {
        let first = FirstLinear::new(&self.lins[0]);
        if self.lins.len() == 1 && self.plain_last {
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
