//! What works on each node's row alone.

mod activation;
mod mlp;
mod network;

pub(crate) use activation::sigmoid;
pub use activation::{Nonlinearity, elu, leaky_relu};
pub use mlp::{Mlp, MlpConfig};
pub(crate) use network::linear;
pub use network::{FirstLinear, Network};
