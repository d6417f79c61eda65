//! A data-only reader for the Python 2 pickles that Planetoid is published as.
//!
//! Nothing is executed: a call is recorded as an [`Instance`](objects::Instance), which [`numpy`] reads as data.
//! Objects refer to each other by index, so neither cycles nor deep nesting lead to recursion,
//! even on drop.
//!
//! Errors are causes in words, to which the caller adds the file.

mod machine;
mod numpy;
mod objects;
mod opcode;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub(crate) mod writer;

pub(crate) use numpy::I32;
pub(crate) use objects::{Pickle, Value};
