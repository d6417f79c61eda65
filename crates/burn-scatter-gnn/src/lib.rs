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
//!
//! | for | use |
//! |---|---|
//! | layers | [`GcnConv`], [`SageConv`], [`GatConv`], [`GinConv`], [`EdgeConv`] |
//! | between them | [`elu`], [`leaky_relu`], [`Mlp`] |
//! | degrees, self-loops, undirected and repeated edges | [`EdgeList`] |
//! | many graphs at once | [`GraphBatch`], [`GlobalPool`] |
//! | weights trained with PyTorch Geometric | [`load_pyg_weights`] |

mod activation;
mod aggregation;
mod arguments;
mod batch;
mod edge_conv;
mod edge_list;
mod features;
mod gat_conv;
mod gat_graph;
mod gcn_conv;
mod gcn_graph;
mod gin_conv;
mod network;
mod parameters;
mod pool;
mod pyg;
mod sage_conv;
mod sparse_features;

pub use activation::{elu, leaky_relu};
pub use aggregation::Aggregation;
pub use batch::{GraphBatch, HostGraph};
pub use edge_conv::{EdgeConv, EdgeConvConfig};
pub use edge_list::EdgeList;
pub use features::Features;
pub use gat_conv::{GatConv, GatConvConfig};
pub use gat_graph::GatGraph;
pub use gcn_conv::{GcnConv, GcnConvConfig};
pub use gcn_graph::GcnGraph;
pub use gin_conv::{GinConv, GinConvConfig};
pub use network::{Mlp, MlpConfig, Network};
pub use pool::{GlobalPool, GlobalPoolConfig};
pub use pyg::load_pyg_weights;
pub use sage_conv::{SageConv, SageConvConfig};
pub use sparse_features::SparseFeatures;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/layers.md")]
struct Manual;
