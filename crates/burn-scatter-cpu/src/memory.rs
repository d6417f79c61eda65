//! Fresh memory, on huge pages where the system has them.
//!
//! On Linux, huge pages are requested for large outputs, and for a sparse table and its moments at their first
//! optimizer step.

#![allow(unsafe_code)]

use bytemuck::Pod;

/// Zeros, aligned for `T`. The system hands out large buffers untouched, so the threads that fill
/// one also share the cost of mapping it.
#[inline]
pub fn zeros<T: Pod>(zero: T, len: usize) -> Vec<T> {
    let mut zeros = vec![zero; len];
    // Mapping 4 KiB pages one by one can take longer than the kernel that fills them.
    advise_huge_pages(&mut zeros, false);
    zeros
}

/// For a table whose rows will be read at random, each of which would cost a walk of the page
/// table. The system may copy what the buffer holds, so this takes as long as that.
pub(crate) fn move_to_huge_pages<T>(buffer: &mut [T]) {
    advise_huge_pages(buffer, true);
}

#[cfg(target_os = "linux")]
fn advise_huge_pages<T>(buffer: &mut [T], at_once: bool) {
    const HUGE_PAGE: usize = 2 << 20;
    /// Since Linux 6.1. The libc crate has it for glibc only.
    const MADV_COLLAPSE: libc::c_int = 25;
    let first = buffer.as_mut_ptr().cast::<u8>();
    let start = first.align_offset(HUGE_PAGE);
    let len = size_of_val(buffer).saturating_sub(start) / HUGE_PAGE * HUGE_PAGE;
    for advice in [libc::MADV_HUGEPAGE].into_iter().chain(at_once.then_some(MADV_COLLAPSE)).filter(|_| len > 0) {
        // SAFETY: the range lies within the buffer, and neither advice changes its contents.
        // Where the system declines them, the pages stay small.
        unsafe { libc::madvise(first.add(start).cast(), len, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut [T], _: bool) {}
