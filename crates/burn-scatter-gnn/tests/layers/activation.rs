use burn::tensor::{DType, Tensor};
use burn_scatter_gnn::{elu, leaky_relu};

use crate::device;

const INPUTS: [f32; 9] = [f32::NEG_INFINITY, f32::MIN, -100.0, -1.0, 0.0, 0.5, 100.0, f32::MAX, f32::INFINITY];

/// `expected` gives the value and the derivative.
#[track_caller]
fn check(activation: impl Fn(Tensor<1>) -> Tensor<1>, expected: impl Fn(f32) -> [f32; 2]) {
    // Only f32 takes the fused kernels.
    for dtype in [DType::F32, DType::F64] {
        check_in(dtype, &activation, &expected);
    }
}

#[track_caller]
fn check_in(dtype: DType, activation: impl Fn(Tensor<1>) -> Tensor<1>, expected: impl Fn(f32) -> [f32; 2]) {
    let x = Tensor::<1>::from_data(INPUTS, (&device(), dtype)).require_grad();
    let output = activation(x.clone());
    let gradient = x.grad(&output.clone().sum().backward()).unwrap();
    let [values, slopes] = [output, gradient].map(|tensor| tensor.try_into_vec_as::<f32>().unwrap());
    for (at, input) in INPUTS.into_iter().enumerate() {
        for (actual, expected) in [values[at], slopes[at]].into_iter().zip(expected(input)) {
            let is_close = expected.is_finite() && (actual - expected).abs() <= 1e-6 * expected.abs().max(1.0);
            assert!(actual == expected || is_close, "{actual} for {expected} at {input}");
        }
    }
}

#[test]
fn elu_is_right_everywhere() {
    check(elu, |x| if x > 0.0 { [x, 1.0] } else { [x.exp_m1(), x.exp()] });
}

#[test]
fn leaky_relu_is_right_everywhere() {
    check(|x| leaky_relu(x, 0.2), |x| if x > 0.0 { [x, 1.0] } else { [0.2 * x, 0.2] });
    check(|x| leaky_relu(x, 0.0), |x| if x > 0.0 { [x, 1.0] } else { [0.0, 0.0] });
    check(|x| leaky_relu(x, 1.0), |x| [x, 1.0]);
}
