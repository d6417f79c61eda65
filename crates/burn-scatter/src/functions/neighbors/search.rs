//! The searches.

use std::convert::identity;

use burn::backend::Dispatch;
use burn::tensor::kind::Basic;
use burn::tensor::{Int, Shape, Tensor};

use super::clouds::Clouds;
use super::{Neighbors, Points};
use crate::functions::call::Call;
use crate::functions::segments::upload;
use crate::ops::{Grouping, MaybeValues, Scatter, ScatterOps, Search, Span, Values};
use crate::{Edges, Reduce, Result};

/// Whether a point can be its own neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SelfLoops {
    /// It is left out by its row, so other points at the same place still count.
    Exclude,
    /// It is searched like any other.
    Include,
}

/// For each row of `x`, the closest row of `y` in the same cloud. Equal distances go to the lowest row.
///
/// # Errors
///
/// A batch vector that is not sorted or not as long as its points, a cloud that only one side has,
/// different widths, dtypes or devices, a coordinate that is not finite, or an empty `y` where `x`
/// is not empty.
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
    Ok(column(search("nearest", x.into(), y.into(), None, 1)?.index()))
}

/// [`nearest`], and the squared distance to it, which is differentiable in `x` and `y`.
///
/// # Errors
///
/// Those of [`nearest`].
pub fn nearest_with_distance(x: impl Into<Points>, y: impl Into<Points>) -> Result<(Tensor<1, Int>, Tensor<1>)> {
    let found = search("nearest_with_distance", x.into(), y.into(), None, 1)?;
    Ok((column(found.index()), column(found.squared_distances()?)))
}

/// For each row of `x`, the `k` closest rows of `y` in the same cloud, or as many as it has.
///
/// # Errors
///
/// Those of [`nearest`].
pub fn knn(x: impl Into<Points>, y: impl Into<Points>, k: usize) -> Result<Neighbors> {
    search("knn", x.into(), y.into(), None, k)
}

/// [`knn`], keeping only the rows at a distance of at most `r`.
///
/// # Errors
///
/// Those of [`nearest`], and an `r` that is negative or NaN.
pub fn radius(x: impl Into<Points>, y: impl Into<Points>, r: f64, k: usize) -> Result<Neighbors> {
    search("radius", x.into(), y.into(), Some(r), k)
}

/// Edges to each point from its `k` nearest in its cloud, by receiver and then by distance.
///
/// # Errors
///
/// A batch vector that is not sorted or not as long as the points, or a coordinate that is not finite.
pub fn knn_graph(x: impl Into<Points>, k: usize, loops: SelfLoops) -> Result<Edges> {
    graph("knn_graph", x.into(), None, k, loops)
}

/// [`knn_graph`], keeping only the edges of length at most `r`.
///
/// # Errors
///
/// Those of [`knn_graph`], and an `r` that is negative or NaN.
pub fn radius_graph(x: impl Into<Points>, r: f64, k: usize, loops: SelfLoops) -> Result<Edges> {
    graph("radius_graph", x.into(), Some(r), k, loops)
}

/// The mean squared distance from a point of `x` to its nearest in `y`, plus the same from `y` to
/// `x`, as a tensor of one element. Several clouds give the mean of their losses.
///
/// # Errors
///
/// Those of [`nearest`], and an empty `x`.
pub fn chamfer_loss(x: impl Into<Points>, y: impl Into<Points>) -> Result<Tensor<1>> {
    let x = x.into();
    let mut call = Call::new("chamfer_loss", &x.coordinates.device())?;
    let (x, y) = call.cloud_pair(x, y.into())?;
    call.check_not_empty("x", &x)?;
    let cloud_means = |from: &Clouds, to: &Clouds| -> Result<Tensor<2>> {
        let distances = Neighbors::find(&call, from, to, identity, 1)?.wide_distances(&call)?;
        let clouds = from.sizes().enumerate().flat_map(|(cloud, size)| std::iter::repeat_n(cloud, size));
        let grouping = Grouping::unsorted(upload(clouds, &call.site).into_dispatch());
        let scatter = Scatter::new(Span::along(0), from.offsets.len() - 1, Reduce::Mean);
        let means =
            Dispatch::scatter_reduce(Values::Float(distances.into_dispatch()), grouping, MaybeValues::None, scatter);
        Ok(Tensor::from_dispatch(means.float()))
    };
    Ok(call.site.leave((cloud_means(&x, &y)? + cloud_means(&y, &x)?).mean().cast(x.dtype)))
}

fn search(operation: &'static str, x: Points, y: Points, r: Option<f64>, k: usize) -> Result<Neighbors> {
    let mut call = Call::new(operation, &x.coordinates.device())?;
    let max_squared_distance = squared(&call, r)?;
    let (x, y) = call.cloud_pair(x, y)?;
    Neighbors::find(&call, &x, &y, |search| Search { max_squared_distance, ..search }, k)
}

fn graph(operation: &'static str, x: Points, r: Option<f64>, k: usize, loops: SelfLoops) -> Result<Edges> {
    let mut call = Call::new(operation, &x.coordinates.device())?;
    let (max_squared_distance, skips_self) = (squared(&call, r)?, loops == SelfLoops::Exclude);
    let x = call.clouds(x)?;
    let k = k.min(x.sizes().max().unwrap_or(0));
    Neighbors::find(&call, &x, &x, |search| Search { max_squared_distance, skips_self, ..search }, k)?.edges()
}

fn squared(call: &Call, r: Option<f64>) -> Result<f64> {
    match r.unwrap_or(f64::INFINITY) {
        r @ 0.0.. => Ok(r * r),
        r => Err(call.value_error("r", r, "a distance of at least 0")),
    }
}

fn column<K: Basic>(tensor: Tensor<2, K>) -> Tensor<1, K> {
    let [rows, _] = tensor.dims();
    tensor.reshape(Shape::new([rows]))
}
