//! The dense steps of graph layers, on any device.
//!
//! These refuse nothing. Shapes that do not fit are left to Burn, whose checks then explain them.
//! Their steps are Burn's operations alone, so a device without kernels takes those where it is.

use burn::backend::Dispatch;
use burn::backend::ops::FloatTensorOps;
use burn::tensor::{DType, Tensor};
use burn_scatter_core::Activation;

use crate::backends::portable::Site;
use crate::primitives::batch_norm::Normalized;
use crate::primitives::{Activate, Affine, BatchNorm, Steps};

/// `x · weight + bias`.
pub fn affine(x: Tensor<2>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
    let [inputs, outputs] = weight.dims();
    let bias_suits = bias.as_ref().is_none_or(|bias| is_like(bias, &x) && bias.dims() == [outputs]);
    if !(x.dims()[1] == inputs && outputs > 0 && is_like(&weight, &x) && bias_suits && has_kernels(&x)) {
        return match bias {
            None => x.matmul(weight),
            bias => burn::tensor::module::linear(x, weight, bias),
        };
    }
    let (x, weight, bias) = (x.into_dispatch(), weight.into_dispatch(), bias.map(Tensor::into_dispatch));
    Tensor::from_dispatch(Affine::<Dispatch> { x, weight, bias }.run())
}

/// The activation of each element.
pub fn activate<const D: usize>(x: Tensor<D>, activation: Activation) -> Tensor<D> {
    let op = |x: Tensor<D>| Activate::<Dispatch> { activation, x: x.into_dispatch() };
    if has_kernels(&x) {
        return Tensor::from_dispatch(op(x).run());
    }
    // The device may be wgpu, where Burn's exponential is wrong in f64.
    if activation == Activation::Elu
        && x.dtype() == DType::F64
        && x.shape().num_elements() > 0
        && let Ok(site) = Site::new("elu", &x.device())
    {
        return site.leave(Tensor::from_dispatch(op(site.enter(x)).run()));
    }
    Tensor::from_dispatch(op(x).steps_with(Dispatch::float_exp))
}

/// `1 / √x`, for values that are positive and finite.
///
/// Burn's powers, and so the gradient of its root, are wrong for f64 on wgpu. One step of Newton's
/// method from a constant has the same value, and a gradient that is made of products.
pub fn inverse_sqrt<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    if x.dtype() != DType::F64 {
        return x.powf_scalar(-0.5);
    }
    let guess = x.clone().without_autodiff().sqrt().recip();
    (x * guess.clone() * guess.clone() * -0.5 + 1.5) * guess
}

/// The ReLU of the batch normalisation of `x`, and the mean and the variance of each column.
///
/// `x` is f32 or f64, and `gamma` and `beta` have its dtype, device and width, or there is none.
pub fn normalize(x: &Tensor<2>, [gamma, beta]: [Tensor<1>; 2], epsilon: f64) -> Option<(Tensor<2>, [Tensor<1>; 2])> {
    let width = x.dims()[1];
    if [&gamma, &beta].iter().any(|table| !is_like(table, x) || table.dims() != [width]) {
        return None;
    }
    let run = if has_kernels(x) { BatchNorm::<Dispatch>::run } else { <BatchNorm>::steps::<Dispatch> };
    let (x, gamma, beta) = (x.clone().into_dispatch(), gamma.into_dispatch(), beta.into_dispatch());
    let Normalized { values, moments } = run(BatchNorm { epsilon, x, gamma, beta });
    let moments = Tensor::<2>::from_dispatch(moments);
    Some((Tensor::from_dispatch(values), [0, 1].map(|row| moments.clone().narrow(0, row, 1).reshape([width]))))
}

fn is_like<const D: usize>(tensor: &Tensor<D>, x: &Tensor<2>) -> bool {
    tensor.dtype() == x.dtype() && tensor.device() == x.device()
}

fn has_kernels<const D: usize>(x: &Tensor<D>) -> bool {
    x.dtype().is_float() && x.shape().num_elements() > 0 && Site::computes_at_home(&x.device())
}
