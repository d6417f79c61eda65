//! Short chains of Burn's operations that several primitives need.

use burn::backend::tensor::{BoolTensor, FloatTensor};
use burn::backend::{Backend, BoolDType, DType, Shape, TensorMetadata, get_device_settings};

use crate::arguments::wide_dtype;

/// The mean along `dim`, which is kept. The gradient of Burn's has the digits of an f32, even in f64.
pub fn mean_dim<B: Backend>(x: FloatTensor<B>, dim: usize) -> FloatTensor<B> {
    let share = 1.0 / x.shape()[dim] as f64;
    B::float_mul_scalar(B::float_sum_dim(x, dim), share.into())
}

/// The mean and the variance along `dim`, which is kept.
pub fn moments<B: Backend>(x: FloatTensor<B>, dim: usize) -> [FloatTensor<B>; 2] {
    let mean = mean_dim::<B>(x.clone(), dim);
    let centred = B::float_sub(x, mean.clone());
    [mean, mean_dim::<B>(B::float_mul(centred.clone(), centred), dim)]
}

/// Casts a half type to f32.
pub fn widen<B: Backend>(x: FloatTensor<B>) -> FloatTensor<B> {
    let wide = wide_dtype(x.dtype());
    narrow::<B>(x, wide)
}

/// Casts back what [`widen`] did.
pub fn narrow<B: Backend>(x: FloatTensor<B>, dtype: DType) -> FloatTensor<B> {
    if x.dtype() == dtype { x } else { B::float_cast(x, dtype.into()) }
}

pub fn bool_dtype<B: Backend>(like: &FloatTensor<B>) -> BoolDType {
    get_device_settings::<B>(&like.device()).bool_dtype
}

/// False for NaN.
pub fn is_not_positive<B: Backend>(x: FloatTensor<B>) -> BoolTensor<B> {
    let dtype = bool_dtype::<B>(&x);
    B::float_lower_equal_elem(x, 0.0.into(), dtype)
}

pub fn zeros<B: Backend, const D: usize>(shape: [usize; D], like: &FloatTensor<B>) -> FloatTensor<B> {
    B::float_zeros(Shape::new(shape), &like.device(), like.dtype().into())
}

pub fn reshape<B: Backend, const D: usize>(x: FloatTensor<B>, shape: [usize; D]) -> FloatTensor<B> {
    B::float_reshape(x, Shape::new(shape))
}

pub fn zeros_like<B: Backend>(like: &FloatTensor<B>) -> FloatTensor<B> {
    B::float_zeros(like.shape(), &like.device(), like.dtype().into())
}

/// A vector as a matrix of one row.
pub fn as_row<B: Backend>(vector: FloatTensor<B>) -> FloatTensor<B> {
    let len = vector.shape()[0];
    B::float_reshape(vector, Shape::new([1, len]))
}

pub fn times<B: Backend>(x: FloatTensor<B>, factor: f64) -> FloatTensor<B> {
    B::float_mul_scalar(x, factor.into())
}
