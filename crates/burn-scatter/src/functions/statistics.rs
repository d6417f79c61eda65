//! Statistics over slots, in one call and on [`Segments`].

use burn::backend::Dispatch;
use burn::tensor::{AsIndex, Int, Tensor};

use super::call::{Call, resized};
use crate::arguments::wide_dtype;
use crate::ops::{Grouping, Span, Statistic, StatisticOps, Values};
use crate::{Result, Segments};

/// The softmax among the elements of `src` that have the same index. The result has the shape of `src`.
///
/// The arguments are as for [`scatter_reduce`](crate::scatter_reduce). A segment that is all −∞ gives zeros, and no
/// gradient. If a segment contains +∞, those elements share its whole softmax.
///
/// # Errors
///
/// The errors of [`scatter_reduce`](crate::scatter_reduce).
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let scores = Tensor::<1>::from_data([1000.0, 3.0, 1000.0], &device);
/// let index = Tensor::<1, Int>::from_data([0, 1, 0], &device);
/// let attention = scatter_softmax(scores, 0, index, 2)?;
/// assert_eq!(attention.try_into_vec_as::<f32>()?, [0.5, 1.0, 0.5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scatter_softmax<const D: usize, const I: usize>(
    src: Tensor<D>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
) -> Result<Tensor<D>> {
    one_call("scatter_softmax", src, dim, index, size, Statistic::Softmax)
}

/// The logarithm of [`scatter_softmax`], computed without underflow. A segment that is all −∞ gives −∞, and no
/// gradient.
///
/// # Errors
///
/// The errors of [`scatter_reduce`](crate::scatter_reduce).
pub fn scatter_log_softmax<const D: usize, const I: usize>(
    src: Tensor<D>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
) -> Result<Tensor<D>> {
    one_call("scatter_log_softmax", src, dim, index, size, Statistic::LogSoftmax)
}

/// `log Σ exp` of each segment, with the arguments and the shape of [`scatter_reduce`](crate::scatter_reduce).
///
/// A segment that is empty or all −∞ gives −∞, and no gradient.
///
/// # Errors
///
/// The errors of [`scatter_reduce`](crate::scatter_reduce).
pub fn scatter_logsumexp<const D: usize, const I: usize>(
    src: Tensor<D>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
) -> Result<Tensor<D>> {
    one_call("scatter_logsumexp", src, dim, index, size, Statistic::LogSumExp)
}

/// `Σ (x − mean)² / (count − correction)` of each segment, with the arguments and the shape of
/// [`scatter_reduce`](crate::scatter_reduce).
///
/// It stays accurate for values far from zero. A segment gives 0 and no gradient if it has at most `correction`
/// elements, or if all its elements are equal and finite.
///
/// # Errors
///
/// The errors of [`scatter_reduce`](crate::scatter_reduce).
pub fn scatter_var<const D: usize, const I: usize>(
    src: Tensor<D>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
    correction: usize,
) -> Result<Tensor<D>> {
    one_call("scatter_var", src, dim, index, size, Statistic::Variance(correction))
}

/// The square root of [`scatter_var`]. Where that is 0, there is no gradient.
///
/// # Errors
///
/// The errors of [`scatter_reduce`](crate::scatter_reduce).
pub fn scatter_std<const D: usize, const I: usize>(
    src: Tensor<D>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
    correction: usize,
) -> Result<Tensor<D>> {
    one_call("scatter_std", src, dim, index, size, Statistic::StandardDeviation(correction))
}

impl Segments {
    /// [`scatter_softmax`] with this index. On [`Edges::receivers`](crate::Edges::receivers), it turns the edges'
    /// scores into attention weights.
    pub fn softmax<const D: usize>(&self, src: Tensor<D>, dim: impl AsIndex) -> Result<Tensor<D>> {
        self.statistic("Segments::softmax", src, dim, Statistic::Softmax)
    }

    /// [`scatter_log_softmax`] with this index.
    pub fn log_softmax<const D: usize>(&self, src: Tensor<D>, dim: impl AsIndex) -> Result<Tensor<D>> {
        self.statistic("Segments::log_softmax", src, dim, Statistic::LogSoftmax)
    }

    /// [`scatter_logsumexp`] with this index.
    pub fn logsumexp<const D: usize>(&self, src: Tensor<D>, dim: impl AsIndex) -> Result<Tensor<D>> {
        self.statistic("Segments::logsumexp", src, dim, Statistic::LogSumExp)
    }

    /// [`scatter_var`] with this index.
    pub fn var<const D: usize>(&self, src: Tensor<D>, dim: impl AsIndex, correction: usize) -> Result<Tensor<D>> {
        self.statistic("Segments::var", src, dim, Statistic::Variance(correction))
    }

    /// [`scatter_std`] with this index.
    pub fn std<const D: usize>(&self, src: Tensor<D>, dim: impl AsIndex, correction: usize) -> Result<Tensor<D>> {
        self.statistic("Segments::std", src, dim, Statistic::StandardDeviation(correction))
    }

    fn statistic<const D: usize>(
        &self,
        operation: &'static str,
        src: Tensor<D>,
        dim: impl AsIndex,
        statistic: Statistic,
    ) -> Result<Tensor<D>> {
        let call = self.call(operation);
        let span = self.span(&call, &src.dims(), dim)?;
        compute(call, src, self.grouping(), span, self.num_slots(), statistic)
    }
}

fn one_call<const D: usize, const I: usize>(
    operation: &'static str,
    src: Tensor<D>,
    dim: impl AsIndex,
    index: Tensor<I, Int>,
    size: usize,
    statistic: Statistic,
) -> Result<Tensor<D>> {
    let call = Call::new(operation, &src.device())?.packing();
    let (span, grouping) = call.group(&src.dims(), call.dim(dim, D)?, index, size)?;
    compute(call, src, grouping, span, size, statistic)
}

fn compute<const D: usize>(
    mut call: Call,
    src: Tensor<D>,
    grouping: Grouping<Dispatch>,
    span: Span,
    size: usize,
    statistic: Statistic,
) -> Result<Tensor<D>> {
    call.check_fits(&"the set of segments", &resized(&src.dims(), span.dim, size), wide_dtype(src.dtype()).size())?;
    call.check_fits_widened("src", &src)?;
    let src = call.values("src", src)?.float();
    Ok(call.output(Values::Float(Dispatch::scatter_statistic(src, grouping, span, size, statistic))))
}
