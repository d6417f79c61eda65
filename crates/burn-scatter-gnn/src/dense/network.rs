//! The networks inside a layer.

use burn::config::Config;
use burn::module::{Module, ModuleDisplay, Param};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::tensor::activation::relu;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::internal::dense;

use crate::leaky_relu;

/// A module that maps rows to rows. Implement it to use your own in a [`GinConv`](crate::GinConv)
/// or an [`EdgeConv`](crate::EdgeConv).
pub trait Network: Module + ModuleDisplay {
    /// Maps `[rows, d_input]` to `[rows, d_output]`.
    fn forward(&self, rows: Tensor<2>) -> Tensor<2>;
}

impl Network for Linear {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        let weight = self.weight.val();
        match rows.dims()[1] == weight.dims()[0] {
            true => dense::affine(rows, weight, self.bias.as_ref().map(Param::val)),
            // For its message.
            false => Linear::forward(self, rows),
        }
    }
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
        self.lins.iter().enumerate().fold(rows, |rows, (at, linear)| {
            let rows = Network::forward(linear, rows);
            match self.norms.get(at) {
                // The mean of no rows would leave NaN in the running statistics.
                Some(norm) if rows.dims()[0] > 0 => normalize(norm, rows),
                _ if at + 1 < self.lins.len() => leaky_relu(rows, 0.0),
                _ => rows,
            }
        })
    }
}

/// `relu(norm.forward(rows))`, without the transposed copies that Burn makes of the rows in training.
fn normalize(norm: &BatchNorm, rows: Tensor<2>) -> Tensor<2> {
    // One row has no variance: it would come out as the shift alone, and wear the running variance down.
    if rows.dims()[0] == 1 {
        let scale = norm.gamma.val() / (norm.running_var.value_sync() + norm.epsilon).sqrt();
        let centred = rows - norm.running_mean.value_sync().unsqueeze();
        return relu(centred * scale.unsqueeze() + norm.beta.val().unsqueeze());
    }
    // The sum of a column would overflow a half type.
    if !(norm.training.is_enabled() && rows.device().is_autodiff() && matches!(rows.dtype(), DType::F32 | DType::F64)) {
        return relu(norm.forward(rows));
    }
    let Some((out, moments)) = dense::normalize(&rows, [norm.gamma.val(), norm.beta.val()], norm.epsilon) else {
        // For its message.
        return relu(norm.forward(rows));
    };
    for (running, batch) in [&norm.running_mean, &norm.running_var].into_iter().zip(moments) {
        running.update((running.value_sync() * (1.0 - norm.momentum) + batch * norm.momentum).detach());
    }
    out
}
