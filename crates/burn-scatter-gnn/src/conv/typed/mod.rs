//! The layers for graphs with several kinds of node and edge.

mod hetero;
mod hgt;
mod inputs;
mod named;

pub use hetero::HeteroConv;
pub use hgt::{HgtConv, HgtConvConfig};
pub use named::Named;
