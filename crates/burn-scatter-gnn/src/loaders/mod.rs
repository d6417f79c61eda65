//! From graphs in main memory to graphs on a device.

mod batch;
#[cfg(feature = "dataset")]
mod batchers;
mod graph;
mod sampled;
mod typed;

pub use batch::GraphBatch;
#[cfg(feature = "dataset")]
pub use batchers::{GraphBatcher, SampleBatcher};
pub use graph::DeviceGraph;
pub use sampled::{FromBlock, SampledBatch, SampledBlock, infer_layer};
pub use typed::{SampledGraph, infer_typed_layer};
