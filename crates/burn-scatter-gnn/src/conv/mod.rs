//! The convolutions.

mod edge;
mod gat;
mod gcn;
mod gin;
mod parameters;
mod sage;

pub use edge::{EdgeConv, EdgeConvConfig};
pub use gat::{GatConv, GatConvConfig};
pub use gcn::{GcnConv, GcnConvConfig};
pub use gin::{GinConv, GinConvConfig};
pub use sage::{SageConv, SageConvConfig};
