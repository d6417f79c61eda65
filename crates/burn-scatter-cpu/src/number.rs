//! The types that are stored, and the types that arithmetic on them is done in.

use bytemuck::Pod;
use half::{bf16, f16};

/// A type that arithmetic is done in. Integers wrap.
pub trait Number: Pod + Default + PartialOrd + Send + Sync {
    const IS_FLOAT: bool;
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;

    fn from_f64(value: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// Integers round toward −∞.
    fn divided_by(self, count: u32) -> Self;
    fn is_nan(self) -> bool;
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = true;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn from_f64(value: f64) -> Self { value as Self }
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self + other }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self * other }
            #[inline(always)]
            fn divided_by(self, count: u32) -> Self { self / count as Self }
            #[inline(always)]
            fn is_nan(self) -> bool { self.is_nan() }
        }
    )*};
}
floats!(f32, f64);

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = false;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn from_f64(value: f64) -> Self { value as i64 as Self }
            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline(always)]
            fn divided_by(self, count: u32) -> Self { self.div_euclid(count as Self) }
            #[inline(always)]
            fn is_nan(self) -> bool { false }
        }
    )*};
}
integers!(i32, i64, i128);

/// A number that holds every value of `T`.
pub trait Holds<T>: Number {
    fn load(value: T) -> Self;
    fn store(self) -> T;
}

macro_rules! holds {
    ($($number:ty: $stored:ty, $load:expr, $store:expr;)*) => {$(
        impl Holds<$stored> for $number {
            #[inline(always)]
            fn load(value: $stored) -> Self { $load(value) }
            #[inline(always)]
            fn store(self) -> $stored { $store(self) }
        }
    )*};
}
holds! {
    f32: f16, widen_f16, narrow_f16;
    f32: bf16, widen_bf16, narrow_bf16;
    f32: f32, f32::from, f32::from;
    f64: f16, |v| f64::from(widen_f16(v)), f16::from_f64;
    f64: bf16, |v| f64::from(widen_bf16(v)), bf16::from_f64;
    f64: f32, f64::from, |v| v as f32;
    f64: f64, f64::from, f64::from;
    i32: i32, i32::from, i32::from;
    i64: i32, i64::from, |v| v as i32;
    i64: i64, i64::from, i64::from;
    i128: i64, i128::from, |v| v as i64;
}

/// What the exponent's bias grows by from f16 to f32.
const REBIAS: u32 = (127 - 15) << 23;

/// `f16::to_f32` tests the processor's features on every call, which keeps loops scalar.
#[inline(always)]
fn widen_f16(value: f16) -> f32 {
    let bits = u32::from(value.to_bits());
    let magnitude = bits & 0x7fff;
    let widened = match magnitude {
        ..0x0400 => (magnitude as i32 as f32 * f16::MIN_POSITIVE_SUBNORMAL.to_f32_const()).to_bits(),
        0x0400..0x7c00 => (magnitude << 13) + REBIAS,
        _ => (magnitude << 13) + 2 * REBIAS,
    };
    f32::from_bits(widened | (bits & 0x8000) << 16)
}

#[inline(always)]
fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

#[inline(always)]
fn narrow_f16(value: f32) -> f16 {
    let magnitude = value.abs().to_bits();
    let narrowed = match magnitude {
        // Beside 0.5, an f32 has the spacing of the subnormal f16 values.
        ..0x3880_0000 => (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits()),
        0x3880_0000..0x4780_0000 => round_off(magnitude.wrapping_sub(REBIAS), 13),
        0x4780_0000..=0x7f80_0000 => f16::INFINITY.to_bits().into(),
        _ => f16::NAN.to_bits().into(),
    };
    f16::from_bits((narrowed | value.to_bits() >> 16 & 0x8000) as u16)
}

#[inline(always)]
fn narrow_bf16(value: f32) -> bf16 {
    if value.is_nan() { bf16::NAN } else { bf16::from_bits(round_off(value.to_bits(), 16) as u16) }
}

/// Drops the lowest `count` bits, rounding to the nearest and then to the even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1).wrapping_add(bits >> count & 1) >> count
}

/// A type that tensors store.
pub trait Element: Pod + Send + Sync {
    const IS_F16: bool;
    /// What arithmetic is done in.
    type Number: Holds<Self>;
    /// What a sum is kept in where it must not overflow, or cannot be taken pairwise.
    type Wide: Holds<Self>;
}

macro_rules! elements {
    ($($type:ty: $number:ty, $wide:ty;)*) => {$(
        impl Element for $type {
            const IS_F16: bool = matches!(stringify!($type).as_bytes(), b"f16");
            type Number = $number;
            type Wide = $wide;
        }
    )*};
}
elements! {
    f16: f32, f64;
    bf16: f32, f64;
    f32: f32, f64;
    f64: f64, f64;
    i32: i32, i64;
    i64: i64, i128;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_rounded_as_the_half_crate_rounds_them() {
        // Every tie, and the values on either side of it.
        let bits = (0..=u32::MAX).step_by(1 << 12).flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]);
        for value in bits.map(f32::from_bits) {
            if value.is_nan() {
                assert!(narrow_f16(value).is_nan() && narrow_bf16(value).is_nan());
            } else {
                assert_eq!(narrow_f16(value).to_bits(), f16::from_f32(value).to_bits(), "{value}");
                assert_eq!(narrow_bf16(value).to_bits(), bf16::from_f32(value).to_bits(), "{value}");
            }
        }
    }

    #[test]
    fn every_f16_widens_exactly() {
        for value in (0..=u16::MAX).map(f16::from_bits) {
            match value.is_nan() {
                true => assert!(widen_f16(value).is_nan()),
                false => assert_eq!(widen_f16(value).to_bits(), value.to_f32().to_bits()),
            }
        }
    }
}
