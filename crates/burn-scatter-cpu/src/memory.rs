//! Allocates outputs.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

use crate::ValuesMut;

/// Zeros, aligned for `T`. The system hands out large buffers untouched, so the threads that fill
/// one also share the cost of mapping it.
#[inline]
pub fn zeros<T: Pod>(zero: T, len: usize) -> Vec<T> {
    let mut zeros = vec![zero; len];
    ask_for_huge_pages(&mut zeros);
    zeros
}

/// Lends `fill` the memory for `len` elements, all of which it must take. Unlike [`zeros`], this
/// leaves the clearing to the task that writes each part, while that part is in its cache.
pub fn filled<T: Pod>(len: usize, fill: impl FnOnce(OutBuffer)) -> Vec<T> {
    /// Allocators get this much from the system, which has cleared it already.
    const FRESH_BYTES: usize = 32 << 20;
    if len >= FRESH_BYTES / size_of::<T>() {
        let mut values = zeros(T::zeroed(), len);
        fill(OutBuffer::from(bytemuck::cast_slice_mut(&mut values)));
        return values;
    }
    let mut values = Vec::<T>::with_capacity(len);
    let spare = &mut values.spare_capacity_mut()[..len];
    ask_for_huge_pages(spare);
    let (bytes, cleared) = (size_of_val(spare), AtomicUsize::new(0));
    // SAFETY: the same memory, for the same borrow, as bytes that need not be initialised.
    let blank = unsafe { slice::from_raw_parts_mut(spare.as_mut_ptr().cast(), bytes) };
    fill(OutBuffer(Memory::Blank(blank, &cleared)));
    assert_eq!(cleared.into_inner(), bytes, "the kernel left part of its output out");
    // SAFETY: parts never overlap and each is taken at most once, so every byte has been cleared,
    // and any bytes are a valid `Pod`.
    unsafe { values.set_len(len) };
    values
}

/// The bytes of an output, or of a part of one.
#[derive(Debug)]
pub struct OutBuffer<'a>(Memory<'a>);

#[derive(Debug)]
enum Memory<'a> {
    Initialised(&'a mut [u8]),
    /// With the count of the bytes that have been cleared, which all parts share.
    Blank(&'a mut [MaybeUninit<u8>], &'a AtomicUsize),
}

impl<'a> From<&'a mut [u8]> for OutBuffer<'a> {
    fn from(bytes: &'a mut [u8]) -> Self {
        Self(Memory::Initialised(bytes))
    }
}

impl<'a> From<ValuesMut<'a>> for OutBuffer<'a> {
    fn from(values: ValuesMut<'a>) -> Self {
        values.bytes.into()
    }
}

impl<'a> OutBuffer<'a> {
    /// No bytes.
    pub fn none() -> Self {
        Self(Memory::Initialised(&mut []))
    }

    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Memory::Initialised(bytes) => bytes.len(),
            Memory::Blank(bytes, _) => bytes.len(),
        }
    }

    /// Splits off the first `len` bytes, or as many as there are.
    pub(crate) fn split_off(&mut self, len: usize) -> Self {
        let first = ..len.min(self.len());
        Self(match &mut self.0 {
            Memory::Initialised(bytes) => Memory::Initialised(bytes.split_off_mut(first).unwrap_or_default()),
            Memory::Blank(bytes, cleared) => Memory::Blank(bytes.split_off_mut(first).unwrap_or_default(), cleared),
        })
    }

    /// The elements, which are zero unless the buffer was made of existing ones.
    pub(crate) fn take<T: Pod>(self) -> &'a mut [T] {
        let bytes = match self.0 {
            Memory::Initialised(bytes) => bytes,
            Memory::Blank(bytes, cleared) => {
                // Counted first, since an atomic addition waits for the stores before it.
                cleared.fetch_add(bytes.len(), Ordering::Relaxed);
                bytes.fill(MaybeUninit::new(0));
                // SAFETY: every byte has just been written.
                unsafe { bytes.assume_init_mut() }
            }
        };
        // An empty slice need not be aligned.
        if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
    }
}

/// Mapping 4 KiB pages one by one can take longer than the kernel that fills them.
fn ask_for_huge_pages<T>(buffer: &mut [T]) {
    advise_huge_pages(buffer, false);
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
