//! The input of a layer.

mod aggregated;
mod input;
mod sparse;

pub use aggregated::Aggregated;
pub(crate) use aggregated::Origin;
pub use input::Features;
pub use sparse::SparseFeatures;
