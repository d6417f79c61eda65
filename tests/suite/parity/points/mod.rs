//! Searches among points.

pub mod forces;
pub mod neighbors;
pub mod periodic;
pub mod searches;
