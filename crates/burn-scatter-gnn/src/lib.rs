//! Graph neural network layers for [Burn](https://burn.dev), built on [`burn_scatter`].
//!
//! Depend on this crate to write your own GNN model and training loop. The layers are Burn modules that match those of
//! PyTorch Geometric (PyG), and they can load its weights. If you only need scatter and message-passing operations,
//! `burn-scatter` is enough. To train a ready-made model, use `burn-scatter-train`.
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
//! # Overview
//!
//! | Purpose | Items |
//! |---|---|
//! | Graphs in main memory and on a device | [`Graph`], [`DeviceGraph`] |
//! | One interface for all layers | [`Conv`], [`EdgeList`] |
//! | Convolutions | [`GcnConv`], [`SageConv`], [`GinConv`], [`EdgeConv`], [`RgcnConv`], [`GpsConv`] |
//! | Attention, with optional edge features | [`GatConv`], [`Gatv2Conv`], [`TransformerConv`] |
//! | Other layers with edge features | [`GineConv`], [`PnaConv`], [`SchNetBlock`], [`MessageConv`] |
//! | Several kinds of node and edge | [`HeteroConv`], [`HgtConv`], [`SampledGraph`], [`infer_typed_layer`] |
//! | Propagation with no weight matrix | [`GcnGraph::propagate`], [`Appnp`], [`LabelPropagation`], [`LightGcn`] |
//! | Dense layers and activations | [`Mlp`], [`elu`], [`leaky_relu`], [`burn_scatter::nn`], [`burn_scatter::dense`] |
//! | Sparse or constant input features | [`SparseFeatures`], [`Aggregated`] |
//! | Degrees, self-loops, undirected and repeated edges | [`EdgeList`] |
//! | Batches of graphs, and pooling | [`GraphBatch`], [`GlobalPool`], [`TopKPool`] |
//! | Energies, forces and stress | [`Atoms`], [`Potential`], [`Painn`], [`predict_forces`], [`force_gradients`] |
//! | Explaining a prediction | [`Explainer`] |
//! | Training on samples of a large graph | [`burn_scatter_sample`], [`SampledBatch`], [`infer_layer`] |
//! | Loading weights from PyG | [`load_pyg_weights`] |
//!
//! Messages go from an edge's *sender* to its *receiver*. The repository's `docs/layers.md` has the rules that all
//! layers share.
//!
//! # Cargo features
//!
//! - `dataset` adds `GraphBatcher` and `SampleBatcher`, for Burn's data loaders. It is off by default.

mod aggregation;
mod arguments;
mod atoms;
mod conv;
mod dense;
mod explainer;
mod features;
mod graphs;
mod loaders;
mod messages;
mod pool;
mod precision;
mod pyg;

pub use aggregation::Aggregation;
pub use atoms::*;
pub use burn_scatter_sample::{EdgeSet, Graph, NodeSet, SparseRows, Table};
pub use conv::*;
pub use dense::{FirstLinear, Mlp, MlpConfig, Network, Nonlinearity, elu, leaky_relu};
pub use explainer::{Explained, Explainer, Explanation};
pub use features::{Aggregated, Features, SparseFeatures};
pub use graphs::{EdgeList, EdgeSets, GatGraph, GcnGraph, Relation};
pub use loaders::*;
pub use pool::*;
pub use pyg::load_pyg_weights;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/layers.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/own-layers.md")]
struct OwnLayers;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/large-graphs.md")]
struct LargeGraphs;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/graphs.md")]
struct Graphs;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/typed-graphs.md")]
struct TypedGraphs;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/forces.md")]
struct Forces;

#[cfg(doctest)]
#[doc = include_str!("../tests/released.md")]
struct LastRelease;
