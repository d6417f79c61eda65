//! The backend-extension traits, for code that works on Burn's tensor primitives.
//!
//! Every backend that has kernels here implements them all, and so do `Autodiff` over those, where
//! each method registers its backward pass, and `Dispatch`. [`ScatterBackend`] names them together.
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
//! Indices, slots and labels may have any integer type, and i32 spares a conversion. Values of
//! different dtypes in one call panic. The methods check nothing else: other arguments that the
//! [functions](crate#functions) would refuse give a panic or a meaningless result, though never
//! undefined behaviour. No other crate can implement the traits, so they can grow.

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

/// A backend that has all of this crate's operations. If `B` is one, so is `Autodiff<B>`.
pub trait ScatterBackend: ScatterOps + StatisticOps + NeighborOps + LabelOps + DropoutOps + AccumulateOps {}

impl<B: Execute> ScatterBackend for B {}
