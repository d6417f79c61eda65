//! Which edges and columns one prediction of a saved model rests on.

mod masks;
mod names;
mod reasons;
mod scene;
mod subject;

pub use reasons::{Part, Reason, Reasons};
pub use subject::{Node, Subject};
