//! Which edges and columns one prediction of a saved model rests on.

mod masks;
mod names;
mod reasons;
mod scene;

pub use reasons::{Node, Part, Reason, Reasons, Subject};
