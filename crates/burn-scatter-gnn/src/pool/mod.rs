//! From the nodes of a batch of graphs to fewer.

mod global;
mod top_k;

pub use global::{GlobalPool, GlobalPoolConfig};
pub use top_k::{Pooled, TopKPool, TopKPoolConfig};
