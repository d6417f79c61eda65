//! [`DescentOps`] for `Autodiff`, which dispatch needs though no optimizer calls it.

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn_scatter_cpu::Descent;

use crate::executor::Execute;
use crate::ops::{DescentOps, MaybeValues, Stepped};

impl<B: Execute, C: CheckpointStrategy> DescentOps for Autodiff<B, C> {
    fn descend(_: Stepped<Self>, _: FloatTensor<Self>, _: MaybeValues<Self>, _: Descent) -> Stepped<Self> {
        unreachable!("optimizers take their tensors out of autodiff before they step")
    }
}
