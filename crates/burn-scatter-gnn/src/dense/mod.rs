//! What works on each node's row alone.

mod activation;
mod network;

pub use activation::{elu, leaky_relu};
pub use network::{Mlp, MlpConfig, Network};
