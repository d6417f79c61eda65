//! SiLU, GELU and tanh, from the exponential alone, which is right in f64 too.

use burn_scatter_core::smooth::{
    NORMAL_PEAK, SATURATION, TAIL_CENTRE, TAIL_F32, TAIL_F64, TANH_SERIES, tanh_series_reach,
};

use crate::bits::keep_nan;
use crate::elementary::exponential;
use crate::prelude::*;

/// The activations that a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Curve {
    /// Any slope below 0, so also none and the ReLU.
    Leaky,
    Elu,
    Silu,
    Gelu,
    Tanh,
}

/// The value of one of the last three at each element, or its slope.
#[cube]
pub fn smooth<T: Float, N: Size>(
    x: Vector<T, N>,
    #[comptime] curve: Curve,
    #[comptime] is_slope: bool,
) -> Vector<T, N> {
    let mut out = x;
    #[unroll]
    for lane in 0..out.vector_size() {
        let x = out.extract(lane);
        let value =
            if comptime!(curve == Curve::Tanh) { tanh::<T>(x, is_slope) } else { gated::<T>(x, curve, is_slope) };
        out.insert(lane, value);
    }
    keep_nan(x, out)
}

/// `x` times its sigmoid or its normal distribution.
#[cube]
fn gated<T: Float>(x: T, #[comptime] curve: Curve, #[comptime] is_slope: bool) -> T {
    let (one, limit) = (T::cast_from(1u32), T::cast_from(SATURATION));
    let floored = select(x < -limit, -limit, x);
    let bounded = select(x > limit, limit, floored);
    let a = bounded.abs();
    let (tail, density) = if comptime!(curve == Curve::Silu) {
        let power = exponential::<T>(-a);
        (power / (one + power), power / ((one + power) * (one + power)))
    } else {
        let (bell, centre) = (exponential::<T>(a * a * T::cast_from(-0.5f32)), T::cast_from(TAIL_CENTRE));
        let bytes = T::size().comptime();
        let terms =
            comptime!(if bytes == size_of::<f64>() { TAIL_F64.to_vec() } else { TAIL_F32.map(f64::from).to_vec() });
        (bell * polynomial::<T>((a - centre) / (a + centre), terms) / (a + centre), bell * T::cast_from(NORMAL_PEAK))
    };
    let gate = select(x < T::cast_from(0u32), tail, one - tail);
    if comptime!(is_slope) { gate + bounded * density } else { floored * gate }
}

#[cube]
fn tanh<T: Float>(x: T, #[comptime] is_slope: bool) -> T {
    let (one, a, bytes) = (T::cast_from(1u32), x.abs(), T::size().comptime());
    let power = exponential::<T>(-a - a);
    if comptime!(is_slope) {
        T::cast_from(4u32) * power / ((one + power) * (one + power))
    } else {
        let far = (one - power) / (one + power);
        let series = x * polynomial::<T>(x * x, comptime!(TANH_SERIES.to_vec()));
        select(a < T::cast_from(comptime!(tanh_series_reach(bytes))), series, select(x < T::cast_from(0u32), -far, far))
    }
}

#[cube]
#[allow(clippy::needless_range_loop, reason = "CubeCL unrolls only ranges")]
fn polynomial<T: Float>(x: T, #[comptime] terms: Vec<f64>) -> T {
    let mut sum = T::cast_from(0u32);
    #[unroll]
    for at in 0..comptime!(terms.len()) {
        sum = sum * x + T::cast_from(comptime!(terms[at]));
    }
    sum
}
