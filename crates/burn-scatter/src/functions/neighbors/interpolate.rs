//! Features carried from one point cloud to another.

use burn::tensor::Tensor;

use super::{NeighborSearch, Points};
use crate::arguments::wide_dtype;
use crate::functions::call::{Call, reshaped};
use crate::{Reduce, Result};

/// PyTorch Geometric's floor for a squared distance.
const CLOSEST: f64 = 1e-16;

/// For each point of `x`, the mean of the `features` of its `k` nearest points of `y`, weighted by 1 over their squared
/// distances. PointNet++ uses this to go from few points back to many.
///
/// `features` has a row for each point of `y`. In a cloud of fewer than `k` points, all points are used. The features
/// and both sets of points get gradients.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let (x, y) = (Tensor::<1>::from_data([1.0], &device), Tensor::<1>::from_data([0.0, 2.0], &device));
/// let features = Tensor::<2>::from_data([[10.0], [20.0]], &device);
/// assert_eq!(knn_interpolate(x, y, features, 3)?.try_into_vec_as::<f32>()?, [15.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The errors of [`nearest`](crate::nearest), a `k` of 0, or features with another number of rows or on another device.
pub fn knn_interpolate(x: impl Into<Points>, y: impl Into<Points>, features: Tensor<2>, k: usize) -> Result<Tensor<2>> {
    const OPERATION: &str = "knn_interpolate";
    let (x, y, dtype) = (x.into(), y.into(), features.dtype());
    let (mut call, points) = (Call::new(OPERATION, &x.coordinates.device())?, y.coordinates.dims()[0]);
    call.require(k > 0, "k", k, "at least 1")?;
    call.check_shape("features", &features.dims(), &[points, features.dims()[1]], "with a row for each point of `y`")?;
    call.check_values("features", &features)?;
    let [queries, known] =
        [&x, &y].map(|points| points.coordinates.clone().cast(wide_dtype(points.coordinates.dtype())));
    let edges = NeighborSearch::nearest(k.min(points)).find_as(OPERATION, x, y)?.edges()?;
    if edges.is_empty() {
        return edges.propagate(features, Reduce::Sum);
    }
    let ends = edges.receivers();
    let ways = edges.senders().select(known, 0)? - ends.select(queries, 0)?;
    let squares = reshaped::<2, 1, _>((ways.clone() * ways).sum_dim(1), &[edges.len()]).clamp_min(CLOSEST);
    // Measured against the nearest point's, a weight is at most 1, so that no gradient overflows.
    let nearest = ends.select(ends.reduce(squares.clone().without_autodiff(), 0, Reduce::Min)?, 0)?;
    let weights = (squares / nearest).recip();
    let shares = weights.clone() / ends.select(ends.reduce(weights, 0, Reduce::Sum)?, 0)?;
    let wide = wide_dtype(dtype);
    Ok(edges.propagate_weighted(features.cast(wide), shares.cast(wide), Reduce::Sum)?.cast(dtype))
}
