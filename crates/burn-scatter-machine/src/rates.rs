//! The cycles of a sync, an exchange and simple vertices. Those of lookups and products are in the planner.
//!
//! The rate of arithmetic and the cost of a launch are not fitted, because measurements of a whole SchNet block cannot
//! tell them apart from the other two element-wise rates.

pub const SYNC_CYCLES: f64 = 150.0;

/// What a tile can send in a cycle, and also receive.
pub const EXCHANGE_BYTES_PER_CYCLE: f64 = 4.0;

// These have no measurements behind them.
const VERTEX_LAUNCH: f64 = 100.0;
const MAPPED_ELEMENT: f64 = 1.0;
const COMPARED_COORDINATE: f64 = 2.0;
const RANKED_CANDIDATE: f64 = 8.0;

/// The cycles that it takes to start a vertex of a function, a fold or a product. No measurement isolates them.
pub const LAUNCH: f64 = 300.0;

/// Functions that take equally long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// One vector instruction: sums, products, comparisons, choices and casts.
    Arithmetic,
    /// A few scalar instructions: division, roots, exponentials, logarithms and random numbers.
    Scalar,
    /// A library routine: the trigonometric functions and `erf`.
    Routine,
}

impl Class {
    /// The cycles for an element of four bytes. A vector holds two, and the `schnet_block` example fits the other rates.
    pub fn rate(self) -> f64 {
        match self {
            Self::Arithmetic => 0.5,
            Self::Scalar => 15.37,
            Self::Routine => 2857.0,
        }
    }

    /// What the report's plans call it.
    pub(crate) fn name(self) -> &'static str {
        ["map: arithmetic", "map: scalar function", "map: routine"][self as usize]
    }

    /// Only vector instructions gain from narrow types.
    pub(crate) fn work(self, len: usize, element_bytes: usize) -> f64 {
        let words = element_bytes as f64 / 4.0;
        len as f64 * if self == Self::Arithmetic { words } else { words.max(1.0) }
    }

    /// Of a vertex.
    pub(crate) fn cycles(self, len: usize, element_bytes: usize) -> f64 {
        LAUNCH + self.rate() * self.work(len, element_bytes)
    }
}

/// A vertex that reads and writes this many elements, and does little with each.
pub fn map_cycles(elements: usize) -> f64 {
    VERTEX_LAUNCH + MAPPED_ELEMENT * elements as f64
}

/// A vertex that measures distances between points of this width, and ranks some candidates.
pub fn search_cycles(distances: usize, width: usize, candidates: usize) -> f64 {
    VERTEX_LAUNCH + COMPARED_COORDINATE * distances as f64 * (width + 1) as f64 + RANKED_CANDIDATE * candidates as f64
}

/// A vertex that compares and moves this many keys.
pub fn comparison_cycles(comparisons: usize) -> f64 {
    search_cycles(0, 0, comparisons)
}
