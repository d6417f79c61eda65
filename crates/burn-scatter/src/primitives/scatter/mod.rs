//! Indices, and the reductions and gathers by them. Every other family builds on this one.

mod index;
mod index_select;
mod reduce;
mod sort;
mod split;
mod spread;
mod sums;

pub use index::*;
pub use index_select::*;
pub use reduce::*;
pub use sort::*;
pub use split::*;
pub use spread::*;
pub use sums::*;
