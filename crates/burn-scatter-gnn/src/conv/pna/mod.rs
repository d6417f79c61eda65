//! Principal neighbourhood aggregation.

mod config;
mod layer;
mod statistics;

pub use config::PnaConvConfig;
pub use layer::PnaConv;
pub use statistics::{PnaAggregator, PnaScaler};
