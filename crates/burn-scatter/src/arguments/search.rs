//! What to look for in point clouds.

use serde::{Deserialize, Serialize};

/// Which neighbours to find.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Search {
    /// Where each cloud of the queries starts, and where the last ends.
    pub x_offsets: Vec<u32>,
    /// The same for the points that are searched, which must have the same number of clouds.
    pub y_offsets: Vec<u32>,
    /// The maximum number of neighbours for each query.
    pub k: usize,
    /// The largest squared distance of a neighbour. It is rounded to the type in which distances are summed.
    pub max_squared_distance: f64,
    /// Leaves row `i` of the points out of the neighbours of query `i`.
    pub skips_self: bool,
}

impl Search {
    /// The `k` nearest, at any distance.
    pub fn new(x_offsets: Vec<u32>, y_offsets: Vec<u32>, k: usize) -> Self {
        Self { x_offsets, y_offsets, k, max_squared_distance: f64::INFINITY, skips_self: false }
    }
}

/// Which rows to sample from each cloud.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling {
    /// Where each cloud starts, and where the last ends.
    pub offsets: Vec<u32>,
    /// Each cloud's first pick, as a row of the whole tensor.
    pub starts: Vec<u32>,
    /// Where each cloud's picks start in the output, and where the last ends.
    pub picks: Vec<u32>,
}
