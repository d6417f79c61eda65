//! Graph neural network layers for [Burn](https://burn.dev), built on [`burn_scatter`].
//!
//! ```
//! use burn::tensor::{Device, Int, Tensor};
//! use burn_scatter::Edges;
//! use burn_scatter_gnn::{GcnConvConfig, GcnGraph};
//!
//! let device = Device::flex();
//! let senders = Tensor::<1, Int>::from_data([0, 1, 1, 2], &device);
//! let receivers = Tensor::<1, Int>::from_data([1, 0, 2, 1], &device);
//! let graph = GcnGraph::new(&Edges::new(senders, receivers, 3)?)?;
//!
//! let layer = GcnConvConfig::new(5, 2).init(&device);
//! let output = layer.forward(Tensor::<2>::ones([3, 5], &device), &graph);
//! assert_eq!(output.dims(), [3, 2]);
//! # Ok::<(), burn_scatter::Error>(())
//! ```

mod arguments;
mod features;
mod gcn_conv;
mod gcn_graph;
mod sparse_features;

pub use features::Features;
pub use gcn_conv::{GcnConv, GcnConvConfig};
pub use gcn_graph::GcnGraph;
pub use sparse_features::SparseFeatures;
