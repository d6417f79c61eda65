//! The dense steps of graph layers, where the device has fused kernels for them.
//!
//! These refuse nothing. What they cannot take is left to Burn, whose checks then explain it.

use burn::backend::Dispatch;
use burn::tensor::{DType, Device, Tensor};
pub use burn_scatter_cpu::dense::Activation;

use crate::backends::portable::has_fused_kernels;
use crate::ops::{DenseOps, Values};

/// A larger weight crowds the first-level cache, which makes Burn's packing of it worth its time.
const LARGEST_WEIGHT: usize = 4096;

/// `x · weight + bias`, on any device.
pub fn affine(x: Tensor<2>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
    let (device, [inputs, outputs]) = (x.device(), weight.dims());
    let fits = x.dims()[1] == inputs && inputs * outputs <= LARGEST_WEIGHT;
    let bias_suits = bias.as_ref().is_none_or(|bias| suits(bias, &device) && bias.dims() == [outputs]);
    if !(fits && suits(&x, &device) && suits(&weight, &device) && bias_suits) {
        return match bias {
            None => x.matmul(weight),
            bias => burn::tensor::module::linear(x, weight, bias),
        };
    }
    let bias = bias.map(|bias| Values::Float(bias.into_dispatch()));
    Tensor::from_dispatch(Dispatch::fused_affine(x.into_dispatch(), weight.into_dispatch(), bias.into()))
}

/// The activation of each element.
pub fn activate<const D: usize>(x: &Tensor<D>, activation: Activation) -> Option<Tensor<D>> {
    suits(x, &x.device())
        .then(|| Tensor::from_dispatch(Dispatch::fused_activation(x.clone().into_dispatch(), activation)))
}

/// The ReLU of the batch normalisation of `x`, and the mean and the variance of each column.
pub fn normalize(x: &Tensor<2>, [gamma, beta]: [Tensor<1>; 2], epsilon: f64) -> Option<(Tensor<2>, [Tensor<1>; 2])> {
    let (device, width) = (x.device(), x.dims()[1]);
    if !suits(x, &device) || [&gamma, &beta].iter().any(|table| !suits(table, &device) || table.dims() != [width]) {
        return None;
    }
    let (x, [gamma, beta]) = (x.clone().into_dispatch(), [gamma, beta].map(Tensor::into_dispatch));
    let moments = Dispatch::column_moments(x.clone());
    let out = Dispatch::fused_normalization(x, moments.clone(), gamma, beta, epsilon);
    let moments = Tensor::<2>::from_dispatch(moments);
    Some((Tensor::from_dispatch(out), [0, 1].map(|row| moments.clone().narrow(0, row, 1).reshape([width]))))
}

fn suits<const D: usize>(tensor: &Tensor<D>, device: &Device) -> bool {
    tensor.dtype() == DType::F32
        && tensor.shape().num_elements() > 0
        && tensor.device() == *device
        && has_fused_kernels(&device.clone().without_autodiff())
}
