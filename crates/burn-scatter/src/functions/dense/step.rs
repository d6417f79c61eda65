//! Runs a dense step as a primitive, or where there are no kernels as Burn's operations.

use burn::backend::ops::FloatTensorOps;
use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::{DType, Tensor};
use burn_scatter_core::{self as core, Activation};

use super::Epilogue;
use crate::Result;
use crate::backends::portable::Site;
use crate::functions::call::Call;
use crate::functions::dropout::{check_probability, dropout};
use crate::primitives::{Activate, Execute, Float, Steps};

/// Applies the epilogue to each element of a tensor of any rank.
///
/// For a ReLU, or a leaky ReLU with a positive slope, the backward pass keeps the output. For other activations it
/// keeps the input.
///
/// # Errors
///
/// A probability of dropout outside `0..=1`.
pub fn activate<const D: usize>(x: Tensor<D>, epilogue: Epilogue) -> Result<Tensor<D>> {
    let mut step = Step::new("activate", &x, epilogue)?;
    let x = step.values("x", x)?;
    step.run::<Activate, D>(|epilogue, key| Activate { epilogue, x, key })
}

/// One call of a dense step.
pub struct Step {
    pub call: Call,
    epilogue: core::Epilogue,
    has_kernels: bool,
    /// Whether a module or any weight says so, if there is either.
    is_training: Option<bool>,
}

impl Step {
    pub fn new<const D: usize>(operation: &'static str, x: &Tensor<D>, epilogue: Epilogue) -> Result<Self> {
        let Epilogue { plain: epilogue, knows_mode } = epilogue;
        let call = Call::at(operation, Site::home(&x.device()));
        check_probability(&call, "epilogue", epilogue.dropout)?;
        Ok(Self {
            call,
            epilogue,
            has_kernels: Site::computes_at_home(&x.device()),
            is_training: knows_mode.then_some(true),
        })
    }

    /// Notes one of the model's own tensors. An input may have autodiff in evaluation too, as for saliency.
    pub fn note_weight<const D: usize>(&mut self, weight: &Tensor<D>) {
        *self.is_training.get_or_insert(false) |= weight.is_autodiff();
    }

    pub fn values<const D: usize>(&mut self, argument: &'static str, tensor: Tensor<D>) -> Result<DispatchTensor> {
        // Burn's own backward passes are left to deal with empty tensors.
        self.has_kernels &= tensor.shape().num_elements() > 0;
        Ok(self.call.values(argument, tensor)?.float())
    }

    /// Runs a primitive that has no epilogue.
    pub fn compute<P: Steps<Output = Float>, const D: usize>(&self, op: P::Of<Dispatch>) -> Tensor<D> {
        Tensor::from_dispatch(match self.has_kernels {
            true => Dispatch::execute(P::into_op(op)).remove(0).float(),
            false => P::steps::<Dispatch>(op),
        })
    }

    /// Runs the primitive that `op` makes of an epilogue and its key.
    pub fn run<P: Steps<Output = Float>, const D: usize>(
        self,
        op: impl FnOnce(core::Epilogue, Option<DispatchTensor>) -> P::Of<Dispatch>,
    ) -> Result<Tensor<D>> {
        let probability =
            if self.call.has_autodiff() && self.is_training != Some(false) { self.epilogue.dropout } else { 0.0 };
        if self.has_kernels {
            let key = (probability > 0.0).then(|| self.call.dropout_key());
            return Ok(self.compute::<P, D>(op(self.epilogue, key)));
        }
        let x = self.activate_without_kernels(self.compute::<P, D>(op(core::Epilogue::NONE, None)));
        if probability > 0.0 { dropout(x, probability) } else { Ok(x) }
    }

    fn activate_without_kernels<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        let op = |x: Tensor<D>| Activate::<Dispatch> { epilogue: self.epilogue, x: x.into_dispatch(), key: None };
        // The device may be wgpu, where Burn's exponential is wrong in f64.
        if matches!(self.epilogue.activation, Activation::Elu | Activation::Silu | Activation::Gelu | Activation::Tanh)
            && x.dtype() == DType::F64
            && x.shape().num_elements() > 0
            && let Ok(site) = Site::new(self.call.operation, &x.device())
        {
            return site.leave(Tensor::from_dispatch(op(site.enter(x)).run()));
        }
        Tensor::from_dispatch(op(x).steps_with(Dispatch::float_exp))
    }
}
