//! Recognises NaN and ∞ by their bits, since shader compilers may assume that neither occurs.

use cubecl::prelude::*;

pub const INFINITY_BITS: u32 = 0x7f80_0000;

/// The f32 bits without the sign.
#[cube]
pub fn magnitude<A: Numeric, N: Size>(value: Vector<A, N>) -> Vector<u32, N> {
    Vector::<u32, N>::reinterpret(Vector::<f32, N>::cast_from(value)) & Vector::new(0x7fff_ffffu32)
}

#[cube]
pub fn is_nan<A: Numeric, N: Size>(value: Vector<A, N>) -> Vector<bool, N> {
    magnitude(value).greater_than(&Vector::new(INFINITY_BITS))
}
