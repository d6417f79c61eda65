//! The networks that can be trained.

mod architecture;
mod decoder;
mod layer;
mod light;
mod network;
mod parameters;
mod published;
mod residual;
mod stage;
mod start;

pub use architecture::{Architecture, Level, Model, Task};
pub use decoder::Decoder;
pub use network::Network;
pub use parameters::Parameters;
pub use stage::{Input, Stage};
pub use start::Start;
