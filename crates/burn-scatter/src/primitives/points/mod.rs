//! Searches in point clouds.

mod checks;
mod distances;
mod search;

pub use checks::*;
pub use distances::*;
pub use search::*;
