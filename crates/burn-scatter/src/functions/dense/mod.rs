//! Fused dense operations: linear maps and normalisations that also apply an activation and dropout.
//!
//! The activation and dropout are given as an [`Epilogue`]. The backward pass keeps neither a dropout mask nor the
//! value before the epilogue, except for activations that need their input (see [`activate`]).
//!
//! In f32 on the CPU, each operation is one kernel that uses all cores, and overwrites its input unless that is shared.
//! GPUs have kernels for most of them. In all other cases they run as Burn's own operations, on the tensors' device.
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
//! [`nn`](crate::nn) has the normalisations and dropout as modules. For a fused loss, see
//! [`sparse_cross_entropy`](crate::sparse_cross_entropy).

mod epilogue;
mod linear;
mod norm;
mod step;

pub use epilogue::Epilogue;
pub use linear::{add_linear, linear, linear_sum};
pub(crate) use norm::{BatchNormParts, on_last_dim};
pub use norm::{batch_norm, layer_norm};
pub use step::activate;
