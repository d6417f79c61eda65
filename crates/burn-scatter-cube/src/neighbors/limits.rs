//! Bounds on the work of one thread.

use crate::prelude::*;
use crate::tuning::{TURNS, limits_loops};

/// The most coordinates of a point: one thread sums a distance.
pub const MAX_WIDTH: usize = 1 << 15;

/// A desktop's driver resets a GPU whose launch runs for seconds. These turns, of all threads together and of one, stay
/// below that on a slow one.
const TURNS_OF_A_LAUNCH: u64 = 1 << 34;
const TURNS_OF_A_THREAD: u64 = 1 << 22;

/// The turns of its loops that each of so many threads may take in one launch. Longer work is cut into several.
pub fn turns(like: &CubeTensor, threads: usize) -> usize {
    match limits_loops(&like.client) {
        true => TURNS,
        false => (TURNS_OF_A_LAUNCH / threads as u64).clamp(TURNS as u64, TURNS_OF_A_THREAD) as usize,
    }
}

/// The size of the largest cloud.
pub fn longest(offsets: &[u32]) -> usize {
    offsets.windows(2).map(|bounds| bounds[1] - bounds[0]).max().unwrap_or(0) as usize
}
