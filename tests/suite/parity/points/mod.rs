//! Searches among points.

pub mod neighbors;
pub mod periodic;
pub mod searches;
