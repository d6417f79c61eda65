//! Updates of an optimizer's state, in place.

mod accumulate;
mod compact;
mod descend;

pub use accumulate::*;
pub use compact::*;
pub use descend::*;
