//! Exact neighbour search in point clouds.

mod clouds;
mod farthest;
mod found;
mod interpolate;
mod lists;
mod metric;
mod options;
mod periodic;
mod points;
mod search;

pub use farthest::{Sample, Start, farthest_points};
pub use found::Neighbors;
pub use interpolate::knn_interpolate;
pub use metric::Metric;
pub use options::{NeighborGraph, NeighborSearch, SelfLoops};
pub use periodic::{Cells, PeriodicGraph, periodic_radius_graph};
pub use points::{Batch, Points};
pub use search::{chamfer_loss, knn, knn_graph, nearest, nearest_with_distance, radius, radius_graph};
