//! The one-call forms of the scatter family, and the steps that they share with [`Segments`].
//!
//! [`Segments`]: crate::Segments

use burn::backend::Dispatch;
use burn::tensor::kind::Numeric;
use burn::tensor::{AsIndex, Int, Tensor};

use super::call::{Call, resized};
use super::index::Negatives;
use crate::ops::{Grouping, Scatter, ScatterOps, Span, Values};
use crate::{Base, Extremum, Reduce, Result};

/// Reduces the elements of `src` that have the same index: `out[.., index[i], ..] = reduce(src[.., i, ..])`.
///
/// The output has the shape of `src`, but with length `size` along `dim`. The elements that go to one output position
/// are a *segment*. An empty segment gives 0, or 1 for a product.
///
/// An index of rank 1 runs along `dim`. An index of higher rank lines up with the leading dims of `src`, and its
/// missing trailing dims count as 1. Along `dim` it must be as long as `src`. Each of its other dims must match `src`,
/// or be 1 to be broadcast.
///
/// Checking the index reads one number back from the device. If you use an index more than once, prepare it as
/// [`Segments`](crate::Segments).
///
/// # Errors
///
/// An index outside `0..size`, a dim or an index shape that does not fit `src`, or tensors on
/// different devices.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let src = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], &device);
/// let index = Tensor::<1, Int>::from_data([1, 0, 1], &device);
/// let mean = scatter_reduce(src, 0, index, 3, Reduce::Mean)?;
/// assert_eq!(mean.try_into_vec_as::<f32>()?, [3.0, 4.0, 3.0, 4.0, 0.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scatter_reduce<const D: usize, const I: usize, K: Numeric>(
    src: Tensor<D, K>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
    reduce: Reduce,
) -> Result<Tensor<D, K>> {
    let mut call = Call::new("scatter_reduce", &src.device())?;
    let dim = call.dim(dim, D)?;
    let src = call.values("src", src)?;
    let (span, grouping) = call.group(&src.shape(), dim, index, size)?;
    call.reduce(src, grouping, None, Scatter::new(span, size, reduce))
}

/// [`scatter_reduce`] into an existing tensor. `base` has the shape of `src`, except along `dim`.
///
/// Positions that get no element keep the value of `base`. For the others, `role` says whether that value is included
/// in the reduction. `base` is updated in place unless it is shared.
///
/// # Errors
///
/// The errors of [`scatter_reduce`], and a base whose shape or dtype does not fit `src`.
pub fn scatter_reduce_into<const D: usize, const I: usize, K: Numeric>(
    base: Tensor<D, K>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    src: Tensor<D, K>,
    reduce: Reduce,
    role: Base,
) -> Result<Tensor<D, K>> {
    let mut call = Call::new("scatter_reduce_into", &base.device())?;
    let dim = call.dim(dim, D)?;
    let size = base.dims()[dim];
    let (base, src) = (call.values("base", base)?, call.values("src", src)?);
    let (span, grouping) = call.group(&src.shape(), dim, index, size)?;
    call.reduce(src, grouping, Some(base), Scatter { base: role, ..Scatter::new(span, size, reduce) })
}

/// The minimum or maximum of each segment, as in [`scatter_reduce`], and its position in `src`.
///
/// The second tensor contains the positions along `dim`. Among tied elements the first wins, and gets the whole
/// gradient. For an empty segment, the position is the length of `src` along `dim`.
///
/// # Errors
///
/// The errors of [`scatter_reduce`].
pub fn scatter_arg<const D: usize, const I: usize, K: Numeric>(
    src: Tensor<D, K>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
    extremum: Extremum,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let mut call = Call::new("scatter_arg", &src.device())?;
    let dim = call.dim(dim, D)?;
    let src = call.values("src", src)?;
    let (span, grouping) = call.group(&src.shape(), dim, index, size)?;
    call.arg(src, grouping, Scatter::new(span, size, extremum.into()))
}

/// Adds `alpha · src` to `base` at `index` along `dim`. Repeated indices accumulate, and negative
/// ones count from the end.
///
/// `src` has the shape of `base`, with the index's length along `dim`. `base` is updated in place unless it is shared.
///
/// # Errors
///
/// - An index outside `-n..n`, where `n` is the length of `base` along `dim`.
/// - Shapes, dtypes or devices that do not match.
/// - Integer values with an `alpha` that is not a whole number.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let index = Tensor::<1, Int>::from_data([0, -1, 0], &device);
/// let src = Tensor::<1>::from_data([1.0, 2.0, 3.0], &device);
/// let out = index_add(Tensor::ones([3], &device), 0, index, src, 10.0)?;
/// assert_eq!(out.try_into_vec_as::<f32>()?, [41.0, 1.0, 21.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn index_add<const D: usize, K: Numeric>(
    base: Tensor<D, K>,
    dim: impl AsIndex,
    index: Tensor<1, Int>,
    src: Tensor<D, K>,
    alpha: f64,
) -> Result<Tensor<D, K>> {
    let mut call = Call::new("index_add", &base.device())?;
    let dim = call.dim(dim, D)?;
    let size = base.dims()[dim];
    let expected = resized(&base.dims(), dim, index.dims()[0]);
    call.check_shape("src", &src.dims(), &expected, "the shape of `base` with the index's length along `dim`")?;
    let (base, src) = (call.values("base", base)?, call.values("src", src)?);
    let slots = call.list("index", index, size, Negatives::Wrap)?;
    let scatter = Scatter { scale: alpha, ..Scatter::new(Span::along(dim), size, Reduce::Sum) };
    call.reduce(src, Grouping::unsorted(slots.into_dispatch()), Some(base), scatter)
}

/// Burn's `select`, with a checked index and a fast gradient: `out[.., i, ..] = src[.., index[i], ..]`.
///
/// # Errors
///
/// An index that is negative or past the end of `dim`, a dim that `src` lacks, or tensors on different devices.
pub fn index_select<const D: usize, K: Numeric>(
    src: Tensor<D, K>,
    dim: impl AsIndex,
    index: Tensor<1, Int>,
) -> Result<Tensor<D, K>> {
    let mut call = Call::new("index_select", &src.device())?;
    let dim = call.dim(dim, D)?;
    let (shape, [len]) = (src.dims(), index.dims());
    let src = call.values("src", src)?;
    call.check_output_fits(&resized(&shape, dim, len))?;
    let slots = call.list("index", index, shape[dim], Negatives::Refused)?;
    Ok(call.output(Dispatch::index_select(src, Grouping::unsorted(slots.into_dispatch()), dim)))
}

impl Call {
    /// Reduces a source whose rows are grouped already.
    pub(super) fn reduce<const D: usize, K: Numeric>(
        &self,
        src: Values<Dispatch>,
        grouping: Grouping<Dispatch>,
        base: Option<Values<Dispatch>>,
        scatter: Scatter,
    ) -> Result<Tensor<D, K>> {
        let shape = resized(&src.shape(), scatter.span.dim, scatter.size);
        match &base {
            Some(base) => self.check_shape(
                "base",
                &base.shape(),
                &shape,
                "the shape of `src` with the number of segments along `dim`",
            )?,
            None => self.check_output_fits(&shape)?,
        }
        let alpha = scatter.scale;
        let is_whole = alpha.fract() == 0.0 && (i64::MIN as f64..i64::MAX as f64).contains(&alpha);
        if !src.dtype().is_float() && !is_whole {
            return Err(self.value_error("alpha", alpha, "a whole number within i64, since the values are integers"));
        }
        Ok(self.output(Dispatch::scatter_reduce(src, grouping, base, scatter)))
    }

    pub(super) fn arg<const D: usize, K: Numeric>(
        &self,
        src: Values<Dispatch>,
        grouping: Grouping<Dispatch>,
        scatter: Scatter,
    ) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
        let shape = resized(&src.shape(), scatter.span.dim, scatter.size);
        self.check_output_fits(&shape)?;
        self.check_fits(&"the output of positions", &shape, self.position_dtype().size())?;
        let (out, winners) = Dispatch::scatter_arg(src, grouping, scatter);
        Ok((self.output(out), self.positions(Tensor::from_dispatch(winners))))
    }
}
