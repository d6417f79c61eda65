//! The layers between graph layers, and the loss.

mod activate;
mod attention;
mod cross_entropy;
mod dropout;
mod labels;
mod linear;
mod normalize;
mod smooth;
mod tiles;

pub use activate::*;
pub use attention::*;
pub use cross_entropy::*;
pub use dropout::*;
pub use labels::*;
pub use linear::*;
pub use normalize::*;
