//! Converts blocks of stored elements, with the processor's own instruction for f16 where it has one.

use crate::number::{Element, Holds};

/// A way to widen elements, and the instruction sets to compile its callers for.
pub trait Loader: Copy + Sync {
    fn load<T: Element, A: Holds<T>, const N: usize>(self, values: &[T; N]) -> [A; N];

    fn dispatch<R>(self, body: impl FnOnce() -> R) -> R;
}

/// Leaves both to the compiler.
#[derive(Clone, Copy)]
pub struct Plain;

impl Loader for Plain {
    #[inline(always)]
    fn load<T: Element, A: Holds<T>, const N: usize>(self, values: &[T; N]) -> [A; N] {
        let mut numbers = [A::ZERO; N];
        for lane in 0..N {
            numbers[lane] = A::load(values[lane]);
        }
        numbers
    }

    #[inline(always)]
    fn dispatch<R>(self, body: impl FnOnce() -> R) -> R {
        crate::simd::dispatch_wide(body)
    }
}

/// Widens as many values as `out` holds.
#[inline(never)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut))]
pub fn load_all<T: Element, A: Holds<T>>(values: &[T], mut out: &mut [A]) {
    let mut values = &values[..out.len()];
    #[cfg(target_arch = "x86_64")]
    if const { T::IS_F16 && size_of::<A>() == size_of::<f32>() }
        && let Some(f16c) = F16c::try_new()
    {
        let whole = ..out.len() / 8 * 8;
        let (values, out) = (values.split_off(whole).unwrap_or_default(), out.split_off_mut(whole).unwrap_or_default());
        f16c.widen(bytemuck::cast_slice(values), bytemuck::cast_slice_mut(out));
    }
    crate::simd::vectorized!(for (out, &value) in out.iter_mut().zip(values) {
        *out = A::load(value);
    })
}

/// Rounds each number to the type that is stored.
#[inline(never)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut))]
pub fn store_all<T: Element, A: Holds<T>>(mut numbers: &[A], mut out: &mut [T]) {
    #[cfg(target_arch = "x86_64")]
    if const { T::IS_F16 && size_of::<A>() == size_of::<f32>() }
        && let Some(f16c) = F16c::try_new()
    {
        let whole = ..numbers.len().min(out.len()) / 8 * 8;
        let (numbers, out) =
            (numbers.split_off(whole).unwrap_or_default(), out.split_off_mut(whole).unwrap_or_default());
        f16c.narrow(bytemuck::cast_slice(numbers), bytemuck::cast_slice_mut(out));
    }
    crate::simd::vectorized!(for (out, number) in out.iter_mut().zip(numbers) {
        *out = number.store();
    })
}

#[cfg(target_arch = "x86_64")]
pub use x86::{F16c, WideF16c};

#[cfg(target_arch = "x86_64")]
mod x86 {
    #![allow(unsafe_code)]

    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph, _mm512_cvtph_ps};

    use bytemuck::{cast, cast_slice};

    use super::{Element, Holds, Loader};

    pulp::simd_type! {
        /// Widens f16 to f32. No instruction set that pulp chooses among has it.
        pub struct F16c {
            avx2: "avx2",
            f16c: "f16c",
        }

        /// The same, sixteen at a time.
        pub struct WideF16c {
            avx512f: "avx512f",
            avx512vl: "avx512vl",
            f16c: "f16c",
        }
    }

    impl F16c {
        /// Widens f16 values to f32.
        pub fn widen(self, values: &[[half::f16; 8]], out: &mut [[f32; 8]]) {
            self.vectorize(
                #[inline(always)]
                || {
                    for (out, values) in out.iter_mut().zip(values) {
                        *out = self.load(values);
                    }
                },
            )
        }

        /// Rounds f32 values to the bits of f16 ones.
        pub fn narrow(self, numbers: &[[f32; 8]], out: &mut [[u16; 8]]) {
            self.vectorize(
                #[inline(always)]
                || {
                    for (out, &numbers) in out.iter_mut().zip(numbers) {
                        // SAFETY: `self` exists only on a processor that has F16C.
                        *out = cast(unsafe { _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(numbers)) });
                    }
                },
            )
        }
    }

    macro_rules! loader {
        ($name:ident, $lanes:literal, $widen:ident) => {
            impl Loader for $name {
                #[inline(always)]
                fn load<T: Element, A: Holds<T>, const N: usize>(self, values: &[T; N]) -> [A; N] {
                    let (mut numbers, len) = ([A::ZERO; N], N.min($lanes));
                    for vector in 0..N / len {
                        let (lanes, mut halves) = (vector * len..(vector + 1) * len, [0u16; $lanes]);
                        halves[..len].copy_from_slice(cast_slice(&values[lanes.clone()]));
                        // SAFETY: `self` exists only on a processor that has the instruction.
                        let widened: [f32; $lanes] = cast(unsafe { $widen(cast(halves)) });
                        numbers[lanes].copy_from_slice(cast_slice(&widened[..len]));
                    }
                    numbers
                }

                #[inline(always)]
                fn dispatch<R>(self, body: impl FnOnce() -> R) -> R {
                    self.vectorize(body)
                }
            }
        };
    }
    loader!(F16c, 8, _mm256_cvtph_ps);
    loader!(WideF16c, 16, _mm512_cvtph_ps);
}
