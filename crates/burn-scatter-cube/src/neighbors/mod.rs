//! Exact neighbour search, by brute force through shared memory.

mod checks;
mod farthest;
mod knn;

pub use checks::{find_runs, first_non_finite};
pub use farthest::farthest_points;
pub use knn::knn;

/// The most coordinates of a point: one thread sums a distance.
pub const MAX_WIDTH: usize = 1 << 15;

/// The turns of its loops that a thread may take in one launch. Longer work is cut into several
/// launches, since drivers end kernels that run long, Mesa's software adapter after 65,535 turns.
const TURNS: usize = 40_000;
