//! Operations on whole tensors that need no plan, since their results follow the mappings of their inputs.

mod broadcast;
pub mod domain;
pub mod elementwise;
pub mod fold;
pub mod layout;
mod runs;
mod scan;
