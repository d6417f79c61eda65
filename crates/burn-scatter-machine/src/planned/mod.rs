//! Planned gathers and scatters: the work is cut along up to five axes, a block to a tile.

mod edges;
mod finish;
pub mod gather;
mod grid;
pub mod merge;
mod scatter;
