//! The networks that can be trained.

mod architecture;
mod layer;
mod links;
mod network;
mod published;
mod residual;
mod stage;
mod start;

pub use architecture::{Architecture, Level, Model, Task};
pub use links::LinkEnds;
pub use network::Network;
pub use stage::{Input, Stage};
pub use start::Start;
