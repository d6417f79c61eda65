//! [`SubstituteOps`] for `Autodiff`.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::IntTensor;
use burn::backend::{Autodiff, DType};

use crate::executor::Execute;
use crate::ops::SubstituteOps;

impl<B: Execute, C: CheckpointStrategy> SubstituteOps for Autodiff<B, C> {
    fn cast_positions(positions: IntTensor<B>, dtype: DType) -> IntTensor<B> {
        B::cast_positions(positions, dtype)
    }
}
