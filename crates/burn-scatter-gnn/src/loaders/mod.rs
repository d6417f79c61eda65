//! From batches in main memory to batches on a device.

#[cfg(feature = "dataset")]
mod batchers;
mod sampled;

#[cfg(feature = "dataset")]
pub use batchers::{GraphBatcher, SampleBatcher};
pub use sampled::{SampledBatch, SampledBlock, infer_layer};
