//! The networks inside a layer.

use burn::config::Config;
use burn::module::{Module, ModuleDisplay, Param};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{self, Epilogue};

use crate::arguments::or_panic;

/// A module that maps rows to rows. Implement it to use your own in a [`GinConv`](crate::GinConv)
/// or an [`EdgeConv`](crate::EdgeConv).
pub trait Network: Module + ModuleDisplay {
    /// Maps `[rows, d_input]` to `[rows, d_output]`.
    fn forward(&self, rows: Tensor<2>) -> Tensor<2>;
}

impl Network for Linear {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        linear(self, rows, Epilogue::NONE)
    }
}

fn linear(layer: &Linear, rows: Tensor<2>, epilogue: Epilogue) -> Tensor<2> {
    let weight = layer.weight.val();
    or_panic(match weight.dtype().is_float() {
        true => dense::linear(rows, weight, layer.bias.as_ref().map(Param::val), epilogue),
        // Only Burn multiplies by a quantised weight.
        false => dense::activate(layer.forward(rows), epilogue),
    })
}

/// The settings of an [`Mlp`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct MlpConfig {
    /// The number of features of the input, of each hidden layer and of the output.
    pub sizes: Vec<usize>,
    /// Whether hidden layers are batch-normalised before their ReLU. PyTorch Geometric's default is true.
    #[config(default = false)]
    pub batch_norm: bool,
}

impl MlpConfig {
    /// Makes the network, from Burn's `Linear` layers with their defaults.
    ///
    /// # Panics
    ///
    /// If there are fewer than two sizes.
    pub fn init(&self, device: &Device) -> Mlp {
        let [_, hidden @ .., _] = self.sizes.as_slice() else {
            panic!("MlpConfig::init: `sizes` is {:?}; expected at least an input and an output size", self.sizes);
        };
        let normalized = if self.batch_norm { hidden } else { &[] };
        Mlp {
            lins: self.sizes.windows(2).map(|pair| LinearConfig::new(pair[0], pair[1]).init(device)).collect(),
            norms: normalized.iter().map(|&size| BatchNormConfig::new(size).init(device)).collect(),
        }
    }
}

/// Linear layers with a ReLU between each two. Its fields are named as in PyTorch Geometric's `MLP`.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct Mlp {
    /// The layers, in order.
    pub lins: Vec<Linear>,
    /// One for each hidden layer, or none.
    pub norms: Vec<BatchNorm>,
}

impl Network for Mlp {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        self.lins.iter().enumerate().fold(rows, |rows, (at, layer)| match self.norms.get(at) {
            Some(norm) => or_panic(dense::batch_norm(linear(layer, rows, Epilogue::NONE), norm, Epilogue::RELU)),
            None => linear(layer, rows, if at + 1 < self.lins.len() { Epilogue::RELU } else { Epilogue::NONE }),
        })
    }
}
