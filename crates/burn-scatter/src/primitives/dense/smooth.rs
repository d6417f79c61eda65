//! SiLU, GELU and tanh from Burn's operations. Burn's own have NaN at ±∞, and on wgpu are wrong in f64.

use std::f64::consts::FRAC_1_SQRT_2;

use burn_scatter_core::Activation;
use burn_scatter_core::smooth::{NORMAL_PEAK, SATURATION, TAIL_CENTRE, TAIL_F64, TANH_SERIES, tanh_series_reach};

use crate::primitives::define::prelude::*;

pub type Exponential<B> = fn(FloatTensor<B>) -> FloatTensor<B>;

/// Burn can also differentiate these steps.
pub fn value<B: Execute>(activation: Activation, x: FloatTensor<B>, exp: Exponential<B>) -> FloatTensor<B> {
    let (dtype, x) = (x.dtype(), widen::<B>(x));
    let bounded = bounded::<B>(x.clone());
    let out = match activation {
        Activation::Tanh => tanh::<B>(bounded, exp),
        _ => {
            let excess = B::relu(B::float_sub_scalar(x, SATURATION.into()));
            B::float_add(B::float_mul(bounded.clone(), gate::<B>(activation, bounded, exp)), excess)
        }
    };
    narrow::<B>(out, dtype)
}

/// The derivative of [`value`].
pub fn slope<B: Execute>(activation: Activation, x: FloatTensor<B>, exp: Exponential<B>) -> FloatTensor<B> {
    let (dtype, x) = (x.dtype(), bounded::<B>(widen::<B>(x)));
    let sigmoid_slope = |x: FloatTensor<B>| {
        let power = exp(B::float_neg(B::float_abs(x)));
        let sum = B::float_add_scalar(power.clone(), 1.0.into());
        B::float_div(power, B::float_mul(sum.clone(), sum))
    };
    let gated = |slope| B::float_add(gate::<B>(activation, x.clone(), exp), B::float_mul(x.clone(), slope));
    let slope = match activation {
        Activation::Tanh => times::<B>(sigmoid_slope(times::<B>(x.clone(), 2.0)), 4.0),
        Activation::Silu => gated(sigmoid_slope(x.clone())),
        _ => gated(times::<B>(bell::<B>(x.clone(), exp), NORMAL_PEAK)),
    };
    narrow::<B>(slope, dtype)
}

/// Unlike a clamp, it keeps NaN on every backend.
fn bounded<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    let is_high = B::float_greater_elem(x.clone(), SATURATION.into(), bool_dtype::<B>(&x));
    let is_low = B::float_lower_elem(x.clone(), (-SATURATION).into(), bool_dtype::<B>(&x));
    B::float_mask_fill(B::float_mask_fill(x, is_high, SATURATION.into()), is_low, (-SATURATION).into())
}

/// `|x|` with the slope −1 at 0, where Burn's has 0, and where `x` is not positive.
fn magnitude<B: Execute>(x: FloatTensor<B>) -> (FloatTensor<B>, BoolTensor<B>) {
    let is_below = is_not_positive::<B>(x.clone());
    (B::float_mask_where(x.clone(), is_below.clone(), B::float_neg(x)), is_below)
}

/// The sigmoid, or the normal distribution.
fn gate<B: Execute>(activation: Activation, x: FloatTensor<B>, exp: Exponential<B>) -> FloatTensor<B> {
    if activation == Activation::Gelu && x.dtype() != DType::F64 {
        return B::float_add_scalar(times::<B>(B::float_erf(times::<B>(x, FRAC_1_SQRT_2)), 0.5), 0.5.into());
    }
    let (a, is_below) = magnitude::<B>(x);
    let tail = if activation == Activation::Silu {
        let power = exp(B::float_neg(a));
        B::float_div(power.clone(), B::float_add_scalar(power, 1.0.into()))
    } else {
        let [below, above] = [-TAIL_CENTRE, TAIL_CENTRE].map(|shift| B::float_add_scalar(a.clone(), shift.into()));
        let fit = polynomial::<B>(&TAIL_F64, B::float_div(below, above.clone()));
        B::float_div(B::float_mul(bell::<B>(a, exp), fit), above)
    };
    B::float_mask_where(one_less::<B>(tail.clone()), is_below, tail)
}

fn tanh<B: Execute>(x: FloatTensor<B>, exp: Exponential<B>) -> FloatTensor<B> {
    let (a, is_below) = magnitude::<B>(x.clone());
    let is_small = B::float_lower_elem(a.clone(), tanh_series_reach(x.dtype().size()).into(), bool_dtype::<B>(&x));
    let power = exp(times::<B>(a, -2.0));
    let far = B::float_div(one_less::<B>(power.clone()), B::float_add_scalar(power, 1.0.into()));
    let series = B::float_mul(x.clone(), polynomial::<B>(&TANH_SERIES, B::float_mul(x.clone(), x)));
    B::float_mask_where(B::float_mask_where(far.clone(), is_below, B::float_neg(far)), is_small, series)
}

/// `exp(−x² / 2)`
fn bell<B: Execute>(x: FloatTensor<B>, exp: Exponential<B>) -> FloatTensor<B> {
    exp(B::float_mul(times::<B>(x.clone(), -0.5), x))
}

fn polynomial<B: Execute>(terms: &[f64], x: FloatTensor<B>) -> FloatTensor<B> {
    let first = B::float_add_scalar(times::<B>(x.clone(), terms[0]), terms[1].into());
    terms[2..].iter().fold(first, |sum, &term| B::float_add_scalar(B::float_mul(sum, x.clone()), term.into()))
}

fn one_less<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    B::float_add_scalar(B::float_neg(x), 1.0.into())
}
