//! The layers between graph layers, and the loss.

mod activate;
mod cross_entropy;
mod dropout;
mod labels;
mod linear;
mod normalize;

pub use activate::*;
pub use cross_entropy::*;
pub use dropout::*;
pub use labels::*;
pub use linear::*;
pub use normalize::*;
