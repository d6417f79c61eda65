//! The graph isomorphism network.

mod layer;
mod module;

pub use layer::{GinConv, GinConvConfig};
