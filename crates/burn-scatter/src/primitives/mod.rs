//! The primitives, in a folder for each family, and the one list of them.
//!
//! A primitive is a struct of settings and named tensors, declared by `primitive!`. Its `Primitive` says what it
//! returns and how it is differentiated. If it can be made of others it has [`Steps`], and then works on every backend
//! with no kernel of its own.

mod define;
mod dense;
mod edges;
mod floats;
mod kernels;
mod list;
mod points;
mod scatter;
mod statistics;
mod updates;

#[cfg(feature = "_wire")]
pub use define::prelude::Gap;
pub use define::prelude::{All, Bare, Execute, Float, Meta, Op, Shapes, Steps};
pub use dense::*;
pub use edges::*;
pub use floats::{narrow, widen};
pub use kernels::Kernels;
pub use list::*;
pub use points::*;
pub use scatter::*;
pub use statistics::*;
pub use updates::*;
