//! Neighbour search.

/// Which neighbours to find.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// Coordinates in a point.
    pub width: usize,
    /// The most neighbours to keep for one query.
    pub k: usize,
    /// Keeps the neighbours whose squared distance is at most this. Infinity keeps all.
    pub max_squared_distance: f64,
    /// Leaves row `i` of `y` out of the neighbours of row `i` of `x`.
    pub skips_self: bool,
}
