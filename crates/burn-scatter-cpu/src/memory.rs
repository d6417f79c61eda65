//! Allocates outputs.

use bytemuck::Pod;

/// Zeros, aligned for `T`. The system hands out large buffers untouched, so the threads that fill
/// one also share the cost of mapping it.
#[inline]
pub fn zeros<T: Pod>(zero: T, len: usize) -> Vec<T> {
    let mut zeros = vec![zero; len];
    ask_for_huge_pages(bytemuck::cast_slice_mut(&mut zeros));
    zeros
}

/// Mapping 4 KiB pages one by one can take longer than the kernel that fills them.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(buffer: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = buffer.as_ptr().align_offset(HUGE_PAGE).min(buffer.len());
    let len = (buffer.len() - start) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within the buffer, and this advice never changes its contents.
        // Where the system declines it, the pages stay small.
        unsafe { libc::madvise(buffer[start..].as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [u8]) {}
