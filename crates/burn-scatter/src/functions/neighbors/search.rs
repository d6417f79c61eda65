//! The searches.

use burn::backend::Dispatch;
use burn::tensor::kind::Basic;
use burn::tensor::{Int, Shape, Tensor};

use super::clouds::Clouds;
use super::{NeighborSearch, Neighbors, Points, SelfLoops};
use crate::functions::call::Call;
use crate::functions::positions::upload;
use crate::ops::{Grouping, Scatter, ScatterOps, Search, Span, Values};
use crate::primitives::total;
use crate::{Edges, Reduce, Result};

/// For each row of `x`, the closest row of `y` in the same cloud. Ties go to the lowest row.
///
/// # Errors
///
/// - A batch vector that is not sorted, or whose length differs from the number of points.
/// - A cloud that has points in only one of `x` and `y`.
/// - Different widths, dtypes or devices.
/// - A coordinate that is not finite.
/// - An empty `y`, unless `x` is empty too.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let x = Tensor::<2>::from_data([[0.0, 0.0], [0.0, 0.0]], &device);
/// let y = Tensor::<2>::from_data([[3.0, 0.0], [1.0, 1.0], [9.0, 9.0]], &device);
/// assert_eq!(nearest(x.clone(), y.clone())?.try_into_vec_as::<i32>()?, [1, 1]);
/// assert_eq!(nearest((x, [0, 1]), (y, [0, 0, 1]))?.try_into_vec_as::<i32>()?, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn nearest(x: impl Into<Points>, y: impl Into<Points>) -> Result<Tensor<1, Int>> {
    Ok(column(NeighborSearch::nearest(1).find_as("nearest", x.into(), y.into())?.index()))
}

/// [`nearest`], and the squared distance to it, which is differentiable in `x` and `y`.
///
/// # Errors
///
/// The errors of [`nearest`].
pub fn nearest_with_distance(x: impl Into<Points>, y: impl Into<Points>) -> Result<(Tensor<1, Int>, Tensor<1>)> {
    let found = NeighborSearch::nearest(1).find_as("nearest_with_distance", x.into(), y.into())?;
    Ok((column(found.index()), column(found.squared_distances()?)))
}

/// For each row of `x`, the `k` closest rows of `y` in the same cloud. In a smaller cloud, the result is padded.
///
/// # Errors
///
/// The errors of [`nearest`].
pub fn knn(x: impl Into<Points>, y: impl Into<Points>, k: usize) -> Result<Neighbors> {
    NeighborSearch::nearest(k).find_as("knn", x.into(), y.into())
}

/// [`knn`], keeping only the rows at a distance of at most `r`, which is rounded to the points' type first.
///
/// [`Neighbors::capped`] tells whether `k` left any out.
///
/// # Errors
///
/// The errors of [`nearest`], and an `r` that is negative or NaN.
pub fn radius(x: impl Into<Points>, y: impl Into<Points>, r: f64, k: usize) -> Result<Neighbors> {
    NeighborSearch::within(r).at_most(k).find_as("radius", x.into(), y.into())
}

/// Edges to each point from its `k` nearest neighbours in the same cloud, sorted by receiver and then by distance.
///
/// # Errors
///
/// A batch vector that is not sorted or not as long as the points, or a coordinate that is not finite.
pub fn knn_graph(x: impl Into<Points>, k: usize, loops: SelfLoops) -> Result<Edges> {
    Ok(NeighborSearch::nearest(k).graph_as("knn_graph", x.into(), loops, false)?.edges)
}

/// [`knn_graph`], keeping only the edges of length at most `r`.
///
/// A point with more than `k` neighbours keeps the nearest `k`. [`NeighborSearch::graph`] reports whether that
/// happened, and can search without a cap. For a `k` above 64, the search runs in rounds and reads from the device, as
/// [`NeighborSearch::edges`] describes.
///
/// # Errors
///
/// The errors of [`knn_graph`], and an `r` that is negative or NaN.
pub fn radius_graph(x: impl Into<Points>, r: f64, k: usize, loops: SelfLoops) -> Result<Edges> {
    Ok(NeighborSearch::within(r).at_most(k).graph_as("radius_graph", x.into(), loops, false)?.edges)
}

/// The mean squared distance from a point of `x` to its nearest in `y`, plus the same from `y` to
/// `x`, as a tensor of one element. Several clouds give the mean of their losses.
///
/// # Errors
///
/// The errors of [`nearest`], and an empty `x`.
pub fn chamfer_loss(x: impl Into<Points>, y: impl Into<Points>) -> Result<Tensor<1>> {
    let x = x.into();
    let mut call = Call::new("chamfer_loss", &x.coordinates.device())?.packing();
    let (x, y) = call.cloud_pair(x, y.into(), false)?;
    call.check_not_empty("x", &x)?;
    let cloud_means = |from: &Clouds, to: &Clouds| -> Result<Tensor<2>> {
        let search = Search::new(from.offsets.clone(), to.offsets.clone(), 1);
        let distances = Neighbors::find(&call, from, to, search)?.wide_distances(&call)?;
        let clouds = from.sizes().enumerate().flat_map(|(cloud, size)| std::iter::repeat_n(cloud, size));
        let grouping = Grouping::unsorted(upload(clouds, &call.site).into_dispatch());
        let scatter = Scatter::new(Span::along(0), from.offsets.len() - 1, Reduce::Mean);
        let means = Dispatch::scatter_reduce(Values::Float(distances.into_dispatch()), grouping, None, scatter);
        Ok(Tensor::from_dispatch(means.float()))
    };
    // In f64, the gradient of Burn's mean has only the digits of an f32.
    let share = 1.0 / (x.offsets.len() - 1) as f64;
    let shares = (cloud_means(&x, &y)? + cloud_means(&y, &x)?) * share;
    Ok(call.site.leave(Tensor::<1>::from_dispatch(total::<Dispatch>(shares.into_dispatch())).cast(x.dtype)))
}

fn column<K: Basic>(tensor: Tensor<2, K>) -> Tensor<1, K> {
    let [rows, _] = tensor.dims();
    tensor.reshape(Shape::new([rows]))
}
