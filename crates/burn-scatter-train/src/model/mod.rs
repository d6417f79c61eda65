//! The networks that can be trained.

pub mod ages;
mod architecture;
mod decoder;
mod layer;
mod layout;
mod light;
mod network;
mod parameters;
mod published;
mod relational;
mod residual;
mod stage;
mod start;

pub use architecture::{Architecture, Level, Model, Task};
pub use decoder::Decoder;
pub use layout::{Layout, RelationShape};
pub use network::Network;
pub use parameters::Parameters;
pub use stage::{Input, SampledTables, Stage};
pub use start::Start;
