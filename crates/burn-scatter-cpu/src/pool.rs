//! Memory for outputs, which is kept when they are dropped.
//!
//! Allocators hand large buffers back to the system, which must then map and clear every page again.
//! In a training step that takes longer than the kernels do.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{parallel, zeros};

/// A cache line, so that no row of a multiple of that size reaches into one more.
const ALIGNMENT: usize = 64;

/// Allocators keep smaller buffers themselves.
const LEAST_POOLED_BYTES: usize = 32 << 10;

/// The most idle buffers, which keeps a search among them short.
const MOST_IDLE: usize = 256;

/// How far the pool may pass the most that was ever in use, if that is more than an eighth of it.
const LEAST_SLACK_BYTES: usize = 32 << 20;

static POOL: Mutex<Pool> = Mutex::new(Pool::new());

/// Initialised bytes that start on a cache line.
#[derive(Debug)]
pub struct Block {
    /// Words, since the system hands out zeros untouched only at its own alignment.
    words: Vec<u64>,
    start: usize,
    len: usize,
}

impl Block {
    /// Bytes that may hold anything, for a kernel that writes all of them.
    pub fn stale(len: usize) -> Self {
        let mut block = Self::take(len).0;
        // Every test then shows a kernel that leaves one out, as NaN or as -1.
        if cfg!(debug_assertions) {
            block.fill(u8::MAX);
        }
        block
    }

    /// Zeros.
    pub fn zeroed(len: usize) -> Self {
        /// Clearing this many bytes takes as long as an element of other work.
        const WORK_BYTES: usize = 16;
        let (mut block, is_fresh) = Self::take(len);
        if !is_fresh {
            parallel::for_rows(&mut block, WORK_BYTES, 1, &|_, bytes| bytes.fill(0));
        }
        block
    }

    fn take(len: usize) -> (Self, bool) {
        let needed = len.checked_add(ALIGNMENT).expect("an output fits the address space");
        let (words, is_fresh) = match needed {
            ..LEAST_POOLED_BYTES => (allocate(needed), true),
            _ => {
                let found = pool().take(needed);
                found.map_or_else(|bytes| (allocate(bytes), true), |words| (words, false))
            }
        };
        let start = words.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        (Self { words, start, len }, is_fresh)
    }
}

impl Deref for Block {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.start..][..self.len]
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.start..][..self.len]
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.len + ALIGNMENT >= LEAST_POOLED_BYTES {
            pool().give_back(std::mem::take(&mut self.words));
        }
    }
}

/// Sets the most bytes that the pool keeps idle, and frees the rest.
pub fn set_limit(bytes: usize) {
    let mut pool = pool();
    pool.limit = bytes;
    pool.shrink(bytes);
}

/// Frees all that is idle, and forgets how much was needed.
pub fn empty() {
    let mut pool = pool();
    pool.shrink(0);
    pool.peak = pool.in_use;
}

/// The bytes that the pool keeps for later outputs.
pub fn idle_bytes() -> usize {
    pool().idle_bytes()
}

fn allocate(bytes: usize) -> Vec<u64> {
    zeros(0, bytes.div_ceil(size_of::<u64>()))
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Its counts are in bytes.
struct Pool {
    /// The last to come back is last.
    idle: Vec<Vec<u64>>,
    in_use: usize,
    /// The most that was ever in use.
    peak: usize,
    limit: usize,
}

impl Pool {
    const fn new() -> Self {
        Self { idle: Vec::new(), in_use: 0, peak: 0, limit: u32::MAX as usize }
    }

    fn idle_bytes(&self) -> usize {
        self.idle.iter().map(|words| size_of_val(&words[..])).sum()
    }

    /// The fitting buffer that is likeliest to be in the cache, or else the bytes to allocate, for which it makes room.
    fn take(&mut self, needed: usize) -> Result<Vec<u64>, usize> {
        let fits = |words: &Vec<u64>| (needed..=needed.saturating_add(needed / 4)).contains(&size_of_val(&words[..]));
        let found = self.idle.iter().rposition(fits).map(|at| self.idle.remove(at));
        // Eight sizes to each doubling, so that batches of varying size share their buffers.
        let rounded = needed.checked_next_multiple_of(1 << (needed.ilog2() - 3)).unwrap_or(needed);
        self.in_use = self.in_use.saturating_add(found.as_deref().map_or(rounded, size_of_val));
        self.peak = self.peak.max(self.in_use);
        if found.is_none() {
            self.shrink(self.peak - self.in_use + LEAST_SLACK_BYTES.max(self.peak / 8));
        }
        found.ok_or(rounded)
    }

    fn give_back(&mut self, words: Vec<u64>) {
        let bytes = size_of_val(&words[..]);
        self.in_use = self.in_use.saturating_sub(bytes);
        if bytes <= self.limit {
            self.idle.push(words);
            self.shrink(self.limit);
        }
    }

    /// Frees the buffers that have been idle longest, until at most `bytes` are left.
    fn shrink(&mut self, bytes: usize) {
        let mut idle_bytes = self.idle_bytes();
        while idle_bytes > bytes || self.idle.len() > MOST_IDLE {
            idle_bytes -= size_of_val(&self.idle.remove(0)[..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes buffers of these sizes at once, gives them back, and returns how many were fresh.
    fn step(pool: &mut Pool, sizes: &[usize]) -> usize {
        let taken: Vec<_> = sizes.iter().map(|&bytes| pool.take(bytes)).collect();
        let fresh = taken.iter().filter(|found| found.is_err()).count();
        taken.into_iter().for_each(|found| pool.give_back(found.unwrap_or_else(allocate)));
        fresh
    }

    #[test]
    fn blocks_are_aligned_and_zeroed_on_request() {
        for len in [0, 1, 100, 40_000, 40_001, 3_000_003] {
            Block::stale(len).fill(7);
            let block = Block::zeroed(len);
            assert_eq!((block.as_ptr().addr() % ALIGNMENT, block.len()), (0, len));
            assert!(block.iter().all(|&byte| byte == 0));
        }
    }

    #[test]
    fn a_step_of_nearly_the_same_sizes_allocates_nothing() {
        let mut pool = Pool::new();
        assert_eq!(step(&mut pool, &[1_000_000, 1_000_000, 300_000]), 3);
        assert_eq!(step(&mut pool, &[290_000, 1_010_000, 990_000]), 0);
    }

    #[test]
    fn it_keeps_little_more_than_was_in_use_at_once() {
        let mut pool = Pool::new();
        for megabytes in (10..200).step_by(7) {
            step(&mut pool, &[megabytes << 20]);
            assert!(pool.idle_bytes() <= pool.peak + LEAST_SLACK_BYTES);
        }
        assert_eq!(pool.peak, 208 << 20, "the last buffer alone, rounded up from 199 MiB");
    }

    #[test]
    fn it_keeps_to_its_limits() {
        let mut pool = Pool { limit: 0, ..Pool::new() };
        assert_eq!([(); 2].map(|()| step(&mut pool, &[1 << 20])), [1, 1]);
        pool.limit = 3 << 20;
        step(&mut pool, &[1 << 20; 5]);
        assert_eq!(pool.idle_bytes(), 3 << 20);
        pool.limit = usize::MAX;
        step(&mut pool, &[LEAST_POOLED_BYTES; 2 * MOST_IDLE]);
        assert_eq!(pool.idle.len(), MOST_IDLE);
    }
}
