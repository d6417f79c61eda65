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
//! | a graph, and its way to a device | [`Graph`], [`DeviceGraph`] |
//! | any layer, called in one way | [`Conv`], [`EdgeList`] |
//! | layers | [`GcnConv`], [`SageConv`], [`GinConv`], [`EdgeConv`], [`RgcnConv`], [`GpsConv`] |
//! | layers that take edge features | [`GineConv`], [`GatConv`], [`Gatv2Conv`], [`TransformerConv`], [`PnaConv`], [`SchNetBlock`], [`MessageConv`] |
//! | several kinds of node and edge | [`HeteroConv`], [`HgtConv`], [`SampledGraph`], [`infer_typed_layer`] |
//! | propagation without weights | [`GcnGraph::propagate`], [`Appnp`], [`LabelPropagation`], [`LightGcn`] |
//! | between them | [`burn_scatter::dense`], [`elu`], [`leaky_relu`], [`Mlp`] |
//! | input features that are sparse, or the same in every step | [`SparseFeatures`], [`Aggregated`] |
//! | degrees, self-loops, undirected and repeated edges | [`EdgeList`] |
//! | many graphs at once | [`GraphBatch`], [`GlobalPool`], [`TopKPool`] |
//! | energies, forces and stress of atoms | [`Atoms`], [`Potential`], [`Painn`], [`predict_forces`], [`force_gradients`] |
//! | what a prediction rests on | [`Explainer`] |
//! | a graph too large for one step | [`burn_scatter_sample`], [`SampledBatch`], [`infer_layer`] |
//! | weights trained with PyTorch Geometric | [`load_pyg_weights`] |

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
