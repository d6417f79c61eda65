//! Messages along the edges of a graph, and attention.

mod attend;
mod attention;
mod gat;
mod graph;
mod propagate;
mod relations;
mod terms;

pub use attend::*;
pub use attention::*;
pub use gat::*;
pub use graph::*;
pub use propagate::*;
pub use relations::*;
pub use terms::*;
