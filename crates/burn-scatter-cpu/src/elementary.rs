//! The exponential and the logarithm.

use std::ops::{Add, Div, Mul, Sub};

use crate::number::Number;
use crate::parallel;

/// The elements of work that one logarithm is worth.
const WORK: usize = 16;

/// The natural logarithm of each value.
pub fn logarithm(x: &[f64], out: &mut [f64]) {
    parallel::for_rows(out, 1, WORK, &|first, out| {
        out.iter_mut().zip(&x[first..]).for_each(|(out, &value)| *out = value.ln());
    });
}

/// A float type that arithmetic is done in.
pub trait Real:
    Number + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn exp(self) -> Self;
}

macro_rules! reals {
    ($($type:ty: $exp:expr),*) => {$(
        impl Real for $type {
            #[inline(always)]
            fn abs(self) -> Self { self.abs() }
            #[inline(always)]
            fn sqrt(self) -> Self { self.sqrt() }
            #[inline(always)]
            fn exp(self) -> Self { $exp(self) }
        }
    )*};
}
reals!(f32: exp_f32, f64: f64::exp);

/// The standard library's is a call, which keeps loops scalar.
#[inline(always)]
fn exp_f32(x: f32) -> f32 {
    let (fraction, k) = split_exp(x.clamp(-104.0, 89.0));
    // Either half of the power is within the range of f32, though the whole may not be.
    fraction * power_of_two(k >> 1) * power_of_two(k.wrapping_sub(k >> 1))
}

/// The same bits in fewer steps, for `x` between −87 and 88.
#[inline(always)]
pub fn normal_exp(x: f32) -> f32 {
    let (fraction, k) = split_exp(x);
    fraction * power_of_two(k)
}

/// The exponential of an `x` of at most 88, or 0 where that is below 10⁻³⁴, so that no product with it is subnormal.
#[inline(always)]
pub fn decay(x: f32) -> f32 {
    let power = normal_exp(x);
    if x < -80.0 { 0.0 } else { power }
}

#[inline(always)]
fn power_of_two(k: i32) -> f32 {
    f32::from_bits((k.wrapping_add(127) as u32) << 23)
}

/// The `e^r` and `k` of `e^x = e^r · 2^k`, with `r` near 0.
#[inline(always)]
fn split_exp(x: f32) -> (f32, i32) {
    /// Adding this rounds to a whole number, and leaves it in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    /// ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];

    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let k = rounded - ROUNDER;
    let r = x - k * LN_2[0] - k * LN_2[1];
    // In pairs, since each step of Horner's rule would wait for the one before.
    let pairs = [0.5 + r * (1.0 / 6.0), 1.0 / 24.0 + r * (1.0 / 120.0), 1.0 / 720.0 + r * (1.0 / 5040.0)];
    let square = r * r;
    let series = (pairs[0] + square * pairs[1]) + (square * square) * pairs[2];
    (1.0 + (r + square * series), rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_within_one_unit_in_the_last_place() {
        for x in (0..=u32::MAX).step_by(997).map(f32::from_bits).filter(|x| !x.is_nan()) {
            let expected = f64::from(x).exp() as f32;
            assert!(exp_f32(x).to_bits().abs_diff(expected.to_bits()) <= 1, "{x}: {} for {expected}", exp_f32(x));
            assert!(!(-87.0..=88.0).contains(&x) || normal_exp(x) == exp_f32(x), "{x}");
        }
        assert_eq!([f32::NEG_INFINITY, 0.0, f32::INFINITY].map(exp_f32), [0.0, 1.0, f32::INFINITY]);
        assert!(exp_f32(f32::NAN).is_nan());
    }
}
