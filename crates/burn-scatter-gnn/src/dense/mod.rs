//! What works on each node's row alone.

mod activation;
mod network;
mod root;

pub use activation::{elu, leaky_relu};
pub use network::{Mlp, MlpConfig, Network};
pub(crate) use root::inverse_sqrt;
