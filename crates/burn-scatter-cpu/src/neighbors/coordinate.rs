//! The types that points come in.

use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;

use super::lanes::Lanewise;
use crate::number::Number;

pub trait Coordinate:
    Number + Lanewise + Pod + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// A value and a row in one integer, which sorts by the value and then by the row.
    type Key: Copy + Ord + Send + Sync;

    const MAX_FINITE: f64;
    const MIN_POSITIVE: f64;
    const EPSILON: f64;
    /// A power of two. After scaling by it no squared distance overflows, and those that did before
    /// are still far from underflowing.
    const SHRINK: f64;

    fn key(self, row: u32) -> Self::Key;
    fn from_key(key: Self::Key) -> (Self, u32);
    /// The greatest finite value that is at most the magnitude of `limit`.
    fn at_most(limit: f64) -> Self;

    /// One instruction, which `f32::min` is not.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if self > other { self } else { other }
    }
}

macro_rules! coordinates {
    ($($type:ty: $bits:ty, $key:ty, $shrink_exponent:expr;)*) => {$(
        impl Coordinate for $type {
            type Key = $key;

            const MAX_FINITE: f64 = Self::MAX as f64;
            const MIN_POSITIVE: f64 = <$type>::MIN_POSITIVE as f64;
            const EPSILON: f64 = <$type>::EPSILON as f64;
            const SHRINK: f64 = f64::from_bits(((1023 + $shrink_exponent) as u64) << 52);

            #[inline(always)]
            fn key(self, row: u32) -> $key {
                let flip = if self.is_sign_negative() { <$bits>::MAX } else { Self::to_bits(-0.0) };
                <$key>::from(self.to_bits() ^ flip) << 32 | <$key>::from(row)
            }
            #[inline(always)]
            fn from_key(key: $key) -> (Self, u32) {
                let (bits, sign) = ((key >> 32) as $bits, Self::to_bits(-0.0));
                let flip = if bits < sign { <$bits>::MAX } else { sign };
                (Self::from_bits(bits ^ flip), key as u32)
            }
            fn at_most(limit: f64) -> Self {
                let nearest = limit.abs().min(Self::MAX_FINITE) as Self;
                if f64::from(nearest) > limit.abs() { nearest.next_down() } else { nearest }
            }
        }
    )*};
}
coordinates! {
    f32: u32, u64, -84;
    f64: u64, u128, -532;
}
