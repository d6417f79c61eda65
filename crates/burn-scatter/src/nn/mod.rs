//! Modules that stand where Burn's do, and are made of the [dense steps](crate::dense).
//!
//! They have the names, settings and records of those in `burn::nn`, so a model that calls their `forward` changes only
//! its imports, and loads what it saved before. On the CPU, Burn's take several passes on one thread and keep several tensors.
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

/// `x` where it is positive, and 0 elsewhere. A linear step after it need compute no gradient for the zeros.
pub fn relu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    or_panic(activate(x, Epilogue::RELU))
}
