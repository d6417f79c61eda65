//! Planned gathers and scatters: the work is cut along up to five axes, a block to a tile.

pub mod cost;
mod edges;
pub mod estimate;
mod finish;
pub mod gather;
mod grid;
pub mod merge;
pub mod planner;
mod scatter;
pub mod task;
