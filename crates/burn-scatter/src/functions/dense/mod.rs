//! The dense steps of a model, each with the activation and the dropout that follow it.
//!
//! In f32 on the CPU each is one kernel on all cores, which writes over an input that nothing else
//! holds. Elsewhere it is made of Burn's operations, on the tensors' own device. The backward passes
//! keep no mask, and nothing between a step and its [`Epilogue`].
//!
//! ```
//! use burn::nn::BatchNormConfig;
//! use burn::tensor::{Device, Tensor};
//! use burn_scatter::dense::{self, Epilogue};
//!
//! let device = Device::flex().autodiff();
//! let (x, weight) = (Tensor::<2>::ones([100, 8], &device), Tensor::ones([8, 16], &device).require_grad());
//! let norm = BatchNormConfig::new(16).init(&device);
//!
//! let hidden = dense::linear(x, weight, None, Epilogue::NONE)?;
//! let hidden = dense::batch_norm(hidden, &norm, Epilogue::RELU.with_dropout(0.5))?;
//! assert_eq!(hidden.dims(), [100, 16]);
//! # Ok::<(), burn_scatter::Error>(())
//! ```
//!
//! [`nn`](crate::nn) has them as modules. The loss is [`sparse_cross_entropy`](crate::sparse_cross_entropy).

mod epilogue;
mod linear;
mod norm;
mod step;

pub use epilogue::Epilogue;
pub use linear::{add_linear, linear, linear_sum};
pub(crate) use norm::{BatchNormParts, on_last_dim};
pub use norm::{batch_norm, layer_norm};
pub use step::activate;
