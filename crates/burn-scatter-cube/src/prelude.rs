//! What every file of kernels needs: CubeCL's language, and the means to pass tensors and launch.

pub use burn::backend::DType;
pub use burn_cubecl::kernel::into_contiguous;
pub use burn_cubecl::tensor::CubeTensor;
pub use cubecl::prelude::*;

pub use crate::input::*;
pub use crate::launch::*;
