//! The memory pool for this crate's outputs on Flex, Burn's CPU backend.
//!
//! An allocator returns large buffers to the operating system, which must then map and clear their pages again in the
//! next training step. To avoid that cost, a dropped output of 32 KiB or more goes to a pool that all threads share.
//! Its buffers are aligned to 64 bytes.
//!
//! The pool stays close to the program's peak use. It never grows its buffers, idle and in use together, more than an
//! eighth (or 32 MiB) beyond the most that were ever in use at once. By default it keeps at most 4 GiB idle.
//!
//! ```
//! // After training, give the memory back.
//! burn_scatter::memory::empty_pool();
//! ```

use burn_scatter_cpu::pool;

/// Sets how many bytes the pool may keep idle, and frees the rest. The default is 4 GiB, and 0 turns the pool off.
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
