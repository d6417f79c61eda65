//! The backend-extension traits, for code that works on Burn's tensor primitives.
//!
//! The bound [`ScatterBackend`] includes all of these traits. It is implemented by every backend that this crate has
//! kernels for, by `Dispatch`, and by `Autodiff` over such a backend, where each method registers its backward pass.
//!
//! | trait | methods |
//! |---|---|
//! | [`ScatterOps`] | `scatter_reduce`, `scatter_arg`, `index_add`, `index_select`, `propagate`, `edge_dot` |
//! | [`StatisticOps`] | `scatter_statistic`, for the softmax, the variance and their relatives |
//! | [`NeighborOps`] | `nearest`, `knn`, `squared_distances`, `farthest_points` |
//! | [`LabelOps`] | `update_scalar_in_rows`, `select_scalar_from_rows`, `sparse_cross_entropy` |
//! | [`AccumulateOps`] | `accumulate`, `sparse_accumulate` |
//! | [`DropoutOps`] | `keyed_dropout` |
//!
//! To sort an index once for many calls, use [`ScatterOps::group_rows`] or [`ScatterOps::group_edges`]. On `Dispatch`,
//! [`Segments::grouping`](crate::Segments::grouping) and [`Edges::edge_lists`](crate::Edges::edge_lists) do the same.
//! The fused dense operations, edge rows, attention and relations have no trait methods.
//!
//! ```
//! use burn::backend::ops::FloatTensorOps;
//! use burn::backend::tensor::FloatTensor;
//! use burn::backend::{Autodiff, AutodiffBackend, Flex, TensorData, read_sync};
//! use burn_scatter::ops::{ScatterBackend, Values};
//!
//! /// Moves each centre toward the points that are nearest to it.
//! fn pull<B: ScatterBackend>(centres: FloatTensor<B>, points: FloatTensor<B>, rate: f64) -> FloatTensor<B> {
//!     let (owners, _) = B::nearest(points.clone(), centres.clone(), None);
//!     let offsets = B::float_sub(points, B::float_select(centres.clone(), 0, owners.clone()));
//!     B::index_add(Values::Float(centres), 0, owners, Values::Float(offsets), rate).float()
//! }
//!
//! type Tracked = Autodiff<Flex>;
//! let tensor = |data: TensorData| Tracked::float_from_data(data, &Default::default());
//! let points = Tracked::float_set_require_grad(tensor([[1f32], [3.], [12.]].into()), true);
//! let moved = pull::<Tracked>(tensor([[0f32], [10.]].into()), points.clone(), 0.5);
//! assert_eq!(read_sync(Tracked::float_into_data(moved.clone()))?, [[2f32], [11.]].into());
//!
//! let gradient = Tracked::grad(&points, &Tracked::backward(moved)).unwrap();
//! assert_eq!(read_sync(Flex::float_into_data(gradient))?, [[0.5f32]; 3].into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Indices and labels may have any integer type, but i32 avoids a conversion. In names here, a *slot* is a segment: the
//! output row that an index points to.
//!
//! Values of different dtypes in one call cause a panic. The methods check nothing else, not even that indices and
//! labels are in range. An argument that is an error for the [functions](crate#functions) gives a panic or a
//! meaningless result here, but never undefined behaviour.
//!
//! Other crates cannot implement these traits, so later releases may add methods.

mod accumulate;
mod dropout;
mod labels;
mod neighbors;
mod scatter;
mod statistics;

pub use accumulate::AccumulateOps;
pub use dropout::DropoutOps;
pub use labels::LabelOps;
pub use neighbors::NeighborOps;
pub use scatter::ScatterOps;
pub use statistics::{Statistic, StatisticOps};

pub use crate::arguments::{EdgeLists, Formula, Grouping, Sampling, Scatter, Search, Span, Values};
use crate::primitives::Execute;

/// A backend that has all of this crate's operations. If `B` implements it, so does `Autodiff<B>`.
///
/// Code that is generic over the backend of a remote server needs the bound `BackendIr + ScatterBackend`.
pub trait ScatterBackend: ScatterOps + StatisticOps + NeighborOps + LabelOps + DropoutOps + AccumulateOps {}

impl<B: Execute> ScatterBackend for B {}
