//! Operations on one labelled element in each row. None of them reads the labels back.

use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::{Int, Tensor};

use super::call::Call;
use crate::Result;
use crate::ops::{LabelOps, Values};
use crate::primitives::NormalizeLabels;

/// The label that leaves a row out, like PyTorch's `ignore_index`. In an unsigned type, set all bits instead.
pub const MASKED_LABEL: i64 = -1;

/// Subtracts 1 from the labelled element of each row of `x`, which is `[rows, classes]`.
///
/// Applied to a softmax, this gives the gradient of the cross-entropy. A [masked](MASKED_LABEL) row is unchanged, and a
/// row with any other label outside `0..classes` becomes NaN. `x` is updated in place unless it is shared.
///
/// # Errors
///
/// A number of labels other than `rows`, or tensors on different devices.
pub fn update_scalar_in_rows(x: Tensor<2>, labels: Tensor<1, Int>) -> Result<Tensor<2>> {
    let (mut call, labels) = admit("update_scalar_in_rows", &x, labels)?;
    let x = call.values("x", x)?.float();
    Ok(call.output(Values::Float(Dispatch::update_scalar_in_rows(x, labels))))
}

/// The labelled element of each row of `x`, which is `[rows, classes]`.
///
/// A [masked](MASKED_LABEL) row gives 0, and a row with any other label outside `0..classes` NaN.
///
/// # Errors
///
/// A number of labels other than `rows`, or tensors on different devices.
pub fn select_scalar_from_rows(x: Tensor<2>, labels: Tensor<1, Int>) -> Result<Tensor<1>> {
    let (mut call, labels) = admit("select_scalar_from_rows", &x, labels)?;
    let x = call.values("x", x)?.float();
    Ok(call.output(Values::Float(Dispatch::select_scalar_from_rows(x, labels))))
}

/// The mean cross-entropy of `logits`, which are `[rows, classes]`, as a tensor of one element.
///
/// [Masked](MASKED_LABEL) rows are left out of the mean and get no gradient. If all rows are masked, the loss is 0. Any
/// other label outside `0..classes` makes the loss NaN.
///
/// # Errors
///
/// A number of labels other than `rows`, or tensors on different devices.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let logits = Tensor::<2>::from_data([[0.0, 0.0], [9.0, 1.0]], &device);
/// let labels = Tensor::<1, Int>::from_data([1, MASKED_LABEL], &device);
/// let loss: f32 = sparse_cross_entropy(logits, labels)?.into_scalar();
/// assert!((loss - 2f32.ln()).abs() < 1e-6);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
pub fn sparse_cross_entropy(logits: Tensor<2>, labels: Tensor<1, Int>) -> Result<Tensor<1>> {
    let (mut call, labels) = admit("sparse_cross_entropy", &logits, labels)?;
    call.check_fits_widened("logits", &logits)?;
    let logits = call.values("logits", logits)?.float();
    Ok(call.output(Values::Float(Dispatch::sparse_cross_entropy(logits, labels))))
}

/// Starts a call, and normalises the labels.
fn admit(operation: &'static str, x: &Tensor<2>, labels: Tensor<1, Int>) -> Result<(Call, DispatchTensor)> {
    let call = Call::new(operation, &x.device())?.packing();
    let [rows, classes] = x.dims();
    call.check_shape("labels", &labels.dims(), &[rows], "with one label for each row")?;
    call.check_positions(&"the set of classes", &[classes])?;
    let labels = call.integers("labels", labels)?.into_dispatch();
    Ok((call, NormalizeLabels::<Dispatch> { classes, labels }.run()))
}
