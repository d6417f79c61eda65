//! Exact searches among points.
//!
//! Large clouds of up to three dimensions are searched through a tree of boxes. Each launch does a bounded amount of
//! work, and a flag is read back to tell whether another is needed. Other searches, and the top K by inner product, use
//! brute force. A `k` above 32 needs several rounds.

mod best;
mod boxes;
mod brute_force;
mod checks;
mod farthest;
mod limits;
mod morton;
mod parts;
mod top_k;

use burn_scatter_core::Search;

use crate::prelude::*;
use brute_force::Ranking;
pub use checks::{find_runs, first_non_finite};
pub use farthest::farthest_points;
pub use limits::MAX_WIDTH;
use limits::longest;
pub use top_k::top_k;

/// Clouds up to this size do not repay the launches that build a tree.
const LARGEST_WITHOUT_TREE: usize = 2048;

/// For each row of `x`, the closest rows in the same cloud of `y`, closest first and padded with
/// −1. `offsets` say where the clouds of `x` and of `y` start, and where the last ends.
pub fn knn(search: Search, points: [&CubeTensor; 2], offsets: [&[u32]; 2], out: &CubeTensor) {
    assert!(search.width <= MAX_WIDTH, "points have at most {MAX_WIDTH} coordinates on a GPU");
    let results = [&numbers(points[0], len(out)), out];
    match (1..=morton::AXES).contains(&search.width) && longest(offsets[1]) > LARGEST_WITHOUT_TREE {
        true => boxes::knn(search, points, offsets, results),
        false => brute_force::search(search, Ranking::SquaredDistance, points, offsets, results),
    }
}
