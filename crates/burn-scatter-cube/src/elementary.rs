//! The exponential and the logarithm in f64, which shading languages have for f32 only.

use crate::bits::keep_nan;
use crate::prelude::*;

/// ln 2 in two parts, the first so short that its multiples are exact.
const LN_2_HIGH: f64 = 0.693_145_751_953_125;
const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;

/// Beyond this the exponential is 0 or ∞.
const LARGEST_EXPONENT: f64 = 1000.0;

/// Enough for an argument within ln 2 of 0.
const TERMS: u32 = 17;

/// The logarithm of each f64 that is positive and within the range of f32.
pub fn logarithm(x: &CubeTensor, out: &CubeTensor) {
    let threads = len(out);
    kernel::launch(&out.client, cube_count(out, threads), cube_dim(), buffer(x), buffer(out), threads);
}

#[cube(launch)]
fn kernel(x: &[f64], out: &mut [f64], threads: usize) {
    if ABSOLUTE_POS < threads {
        out[ABSOLUTE_POS] = log(x[ABSOLUTE_POS]);
    }
}

#[cube]
pub fn exponential<T: Numeric>(x: T) -> T {
    let bytes = T::size().comptime();
    if comptime!(bytes == size_of::<f64>()) {
        T::cast_from(exp(f64::cast_from(x)))
    } else {
        T::cast_from(f32::cast_from(x).exp())
    }
}

/// `2^k · e^r` with `r` near 0, where the Taylor series is short.
#[cube]
fn exp(x: f64) -> f64 {
    let bounded = select(x < -LARGEST_EXPONENT, -LARGEST_EXPONENT, select(x > LARGEST_EXPONENT, LARGEST_EXPONENT, x));
    let k = i32::cast_from(bounded / LN_2_HIGH);
    let r = bounded - f64::cast_from(k) * LN_2_HIGH - f64::cast_from(k) * LN_2_LOW;
    let mut series = 1.0f64;
    #[unroll]
    for term in 0..TERMS {
        series = 1.0 + series * r * comptime!(1.0 / f64::from(TERMS - term));
    }
    // Either half of the power is within the range of f64, though the whole may not be.
    let power = series * power_of_two(k / 2) * power_of_two(k - k / 2);
    keep_nan::<f64, Const<1>>(Vector::new(x), Vector::new(power)).extract(0usize)
}

#[cube]
fn power_of_two(k: i32) -> f64 {
    let magnitude = u32::cast_from(select(k < 0, -k, k));
    let mut square = select(k < 0, 0.5f64, 2.0f64);
    let mut power = 1.0f64;
    #[unroll]
    for bit in 0..10u32 {
        power *= select((magnitude >> bit) & 1 == 1, square, 1.0f64);
        square *= square;
    }
    power
}

/// The f32 logarithm, corrected by that of what it leaves over.
#[cube]
fn log(x: f64) -> f64 {
    let rough = f64::cast_from(f32::cast_from(x).ln());
    let rest = x * exp(-rough) - 1.0;
    rough + rest * (1.0 - rest * (0.5 - rest / 3.0))
}
