//! The pool that outputs on Flex come from.
//!
//! An allocator hands large buffers back to the system, which must map and clear their pages again
//! for the next step. So a dropped output of 32 KiB or more goes to a pool, which all threads share.
//! It takes no new memory that would bring its buffers, idle and in use, more than an eighth (or
//! 32 MiB) past the most that were ever in use at once.
//!
//! ```
//! // After training, give the memory back.
//! burn_scatter::memory::empty_pool();
//! ```

use burn_scatter_cpu::pool;

/// Sets the most bytes that the pool keeps idle, and frees the rest. The default is 4 GiB, and 0 turns it off.
pub fn set_pool_limit(bytes: usize) {
    pool::set_limit(bytes);
}

/// Frees every idle buffer. The pool fills again as outputs are dropped.
pub fn empty_pool() {
    pool::empty();
}

/// The bytes of the pool's idle buffers.
pub fn pooled_bytes() -> usize {
    pool::idle_bytes()
}
