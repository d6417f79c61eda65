//! Pairs of nodes as examples: links, and edges with labels.

mod blend;
mod edges;
mod examples;
mod negatives;
mod neighbours;
mod scorer;
mod sides;
mod snapshot;
mod split;

pub use blend::Blend;
pub use examples::{HIDDEN, Hidden, Pairs};
pub use neighbours::Neighbours;
pub use scorer::{Link, Scorer};
pub use sides::Sides;
pub use snapshot::Snapshot;
pub use split::{at_most, held_out_edges};
