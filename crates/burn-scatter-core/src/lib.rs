//! The argument types that burn-scatter's CPU, GPU and tile kernels share.
//!
//! This crate is an internal part of burn-scatter, and its API may change in any release. **Users should depend on
//! `burn-scatter`**.
//!
//! The types describe work without doing it. For example, a [`Spec`] describes one reduction:
//!
//! ```
//! use burn_scatter_core::{Geometry, Reduction, Spec};
//!
//! // Sum 4 rows of 8 elements each into 2 output rows.
//! let spec = Spec::sum(Geometry { planes: 1, rows: 4, slots: 2, width: 8 });
//! assert_eq!(spec.reduction, Reduction::Sum);
//! ```
//!
//! In the kernel crates, a *slot* is an output row together with the input rows that an index sends to it. A *term* is
//! a message: a row that is computed for each edge. `docs/architecture.md` in the repository defines the other words.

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
