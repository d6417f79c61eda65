//! Bounds on the work of one thread.

/// The most coordinates of a point: one thread sums a distance.
pub const MAX_WIDTH: usize = 1 << 15;

/// The turns of its loops that a thread may take in one launch. Longer work is cut into several
/// launches, since drivers end kernels that run long, Mesa's software adapter after 65,535 turns.
pub const TURNS: usize = 40_000;

/// The size of the largest cloud.
pub fn longest(offsets: &[u32]) -> usize {
    offsets.windows(2).map(|bounds| bounds[1] - bounds[0]).max().unwrap_or(0) as usize
}
