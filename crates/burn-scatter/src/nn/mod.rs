//! Faster replacements for Burn's normalisation and dropout modules, built on the [fused dense
//! operations](crate::dense).
//!
//! They have the same names, settings and records as the modules in `burn::nn`, and accept tensors of the same ranks. A
//! model that calls their `forward` needs only new imports, and still loads the weights that it saved before. On the
//! CPU, Burn's modules make several passes on one thread, and keep several tensors for the backward pass.
//!
//! ```
//! use burn::tensor::{Device, Tensor};
//! use burn_scatter::dense::Epilogue;
//! use burn_scatter::nn::{BatchNormConfig, DropoutConfig, relu};
//!
//! let device = Device::flex().autodiff();
//! let (norm, dropout) = (BatchNormConfig::new(16).init(&device), DropoutConfig::new(0.5).init());
//! let x = Tensor::<2>::ones([100, 16], &device);
//!
//! let plain = dropout.forward(relu(norm.forward(x.clone())));
//! // The same in one pass, which keeps one tensor fewer.
//! let fused = norm.forward_with(x, Epilogue::RELU.with_dropout_of(&dropout));
//! assert_eq!(plain.dims(), fused.dims());
//! ```

mod batch_norm;
mod dropout;
mod layer_norm;

use burn::tensor::Tensor;

pub use batch_norm::{BatchNorm, BatchNormConfig};
pub use dropout::{Dropout, DropoutConfig};
pub use layer_norm::{LayerNorm, LayerNormConfig};

use crate::dense::{Epilogue, activate};
use crate::error::or_panic;

/// The ReLU: `x` where it is positive, and 0 elsewhere. A following [`linear`](crate::dense::linear()) can skip the
/// gradient of the zeros.
pub fn relu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    or_panic(activate(x, Epilogue::RELU))
}
