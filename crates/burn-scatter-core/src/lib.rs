//! The descriptions of work that burn-scatter's CPU, GPU and tile kernels share.
//!
//! This crate is an implementation detail, and its API may change in any release. Use
//! `burn-scatter`.

mod attention;
mod centre;
mod dropout;
mod dtype;
mod epilogue;
mod index;
mod reduce;
mod search;
pub mod smooth;
mod terms;
mod update;

pub use attention::{Attention, AttentionBackward, Score};
pub use centre::{Centring, Curve};
pub use dropout::{DROPOUT_KEY_PARTS, DROPOUT_MULTIPLIERS, dropout_threshold};
pub use dtype::Dtype;
pub use epilogue::{Activation, Epilogue};
pub use index::{INVALID_LABEL, IndexLayout, MASKED_LABEL, NO_SLOT};
pub use reduce::{Aux, Axis, Base, Gate, Geometry, Reduction, Spec};
pub use search::Search;
pub use terms::{Operand, Part, Rule, Terms};
pub use update::{Blend, Descent, Form, Moments, Touched, Weight};
