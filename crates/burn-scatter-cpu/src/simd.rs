//! Vector instructions chosen at run time, prefetching, and writing past the cache.

use crate::cache::Cache;

/// Compiles `$body` once for each instruction set, and runs the best that the processor has.
/// Whatever the body calls must be `#[inline(always)]` to share in that.
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorized;

/// The `FnOnce` bound matters: any other closure is called through a shim that is not inlined,
/// and would silently be compiled for the baseline instruction set.
#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Whether [`dispatch_wide`] may be called. Only an x86 processor without AVX2 may not.
pub fn has_wide_vectors() -> bool {
    !(cfg!(target_arch = "x86_64") && matches!(pulp::Arch::new(), pulp::Arch::Scalar))
}

/// [`dispatch`] without a copy for x86's baseline, for bodies that have many instances.
#[inline(always)]
pub fn dispatch_wide<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    return match pulp::Arch::new() {
        pulp::Arch::V4(simd) => pulp::Simd::vectorize(simd, body),
        pulp::Arch::V3(simd) => pulp::Simd::vectorize(simd, body),
        _ => unreachable!("the caller checks for wide vectors"),
    };
    #[cfg(not(target_arch = "x86_64"))]
    dispatch(body)
}

/// How many rows ahead of the one being read to prefetch.
pub const LOOKAHEAD: usize = 8;

/// How many rows ahead to [`prefetch_far`].
pub const FAR_LOOKAHEAD: usize = 64;

pub const CACHE_LINE: usize = 64;

/// The processor's own prefetcher takes over on longer runs.
pub const PREFETCHED_BYTES: usize = 512;

const NEAR_BYTES: usize = 1 << 20;

/// Where rows that are read at random are likely to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    /// In the core's own cache.
    Near,
    /// In the cache that cores share.
    Shared,
    /// In main memory.
    Far,
}

impl Distance {
    #[inline(always)]
    pub fn of(bytes: usize) -> Self {
        match bytes {
            ..=NEAR_BYTES => Self::Near,
            _ if Cache::get().holds(bytes) => Self::Shared,
            _ => Self::Far,
        }
    }
}

/// Whether rows are worth prefetching from these values, or would be in the cache anyway.
#[inline(always)]
pub fn is_distant<T>(values: &[T]) -> bool {
    size_of_val(values) > NEAR_BYTES
}

/// Asks for `len` elements from `start` on to be cached. They need not exist.
#[inline(always)]
pub fn prefetch<T>(values: &[T], start: usize, len: usize) {
    let first = values.as_ptr().wrapping_add(start).cast::<u8>();
    let bytes = (len * size_of::<T>()).clamp(1, PREFETCHED_BYTES);
    for line in 0..PREFETCHED_BYTES / CACHE_LINE {
        if line * CACHE_LINE >= bytes {
            break;
        }
        prefetch_line::<true>(first.wrapping_add(line * CACHE_LINE));
    }
    // Rows seldom start on a line, so they reach into one more.
    if len > 1 {
        prefetch_line::<true>(first.wrapping_add(bytes - 1));
    }
}

/// Asks early for the first line of a row, which gets it, and its page's address, on the way.
#[inline(always)]
pub fn prefetch_far<T>(values: &[T], start: usize) {
    prefetch_line::<false>(values.as_ptr().wrapping_add(start).cast());
}

#[allow(unsafe_code, unused_variables)]
#[inline(always)]
fn prefetch_line<const SOON: bool>(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if SOON { _mm_prefetch::<_MM_HINT_T0>(address.cast()) } else { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, whatever the address, and changes no register.
    unsafe {
        use std::arch::asm;
        if SOON {
            asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
        } else {
            asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
        }
    }
}

/// Copies rows of `len` bytes to rows that are `stride` apart. Whole cache lines go straight to main memory.
#[allow(unsafe_code)]
pub fn stream(rows: &[u8], len: usize, out: &mut [u8], stride: usize) {
    #[cfg(target_arch = "x86_64")]
    if (out.as_ptr().addr() | len | stride).is_multiple_of(CACHE_LINE) {
        use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
        for (row, out) in rows.chunks_exact(len).zip(out.chunks_mut(stride)) {
            for (out, &bytes) in bytemuck::cast_slice_mut::<_, __m128i>(out).iter_mut().zip(row.as_chunks::<16>().0) {
                // SAFETY: every x86-64 has SSE2, and nothing touches these bytes again before the fence.
                unsafe { _mm_stream_si128(out, bytemuck::cast(bytes)) }
            }
        }
        // SAFETY: every x86-64 has SSE.
        return unsafe { _mm_sfence() };
    }
    for (at, row) in rows.chunks_exact(len).enumerate() {
        prefetch(out, (at + 2 * LOOKAHEAD) * stride, len);
        out[at * stride..][..len].copy_from_slice(row);
    }
}
