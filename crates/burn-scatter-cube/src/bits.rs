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

/// `result`, but NaN where `x` is. NVIDIA's Vulkan driver turns a comparison and a choice into a minimum, which drops NaN.
#[cube]
pub fn keep_nan<A: Numeric, N: Size>(x: Vector<A, N>, result: Vector<A, N>) -> Vector<A, N> {
    select_many(is_nan(x), x, result)
}

/// Has the bits of an f32 ∞ only for ±∞, and higher ones only for NaN.
#[cube]
pub fn finite_magnitude<A: Numeric, N: Size>(value: Vector<A, N>) -> Vector<u32, N> {
    let mut scaled = value;
    let bytes = A::size().comptime();
    if comptime!(bytes == size_of::<f64>()) {
        // Brings every finite f64 within the range of f32, in steps that a shader can write.
        #[unroll]
        for _ in 0..9 {
            scaled *= Vector::cast_from(1e-30f32);
        }
    }
    magnitude(scaled)
}
