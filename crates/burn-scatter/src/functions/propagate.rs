//! Message passing along prepared edges, and the dot products of their ends.

use burn::backend::Dispatch;
use burn::tensor::Tensor;

use super::call::{Call, resized};
use crate::ops::{ScatterOps, Values};
use crate::{Edges, Reduce, Result};

impl Edges {
    /// `out[r] = reduce(x[senders[e]])` over the edges that reach `r`, or 0 if there are none.
    ///
    /// `x` is `[senders, F]` or `[senders, H, F]`, with `H` heads of `F` features. The messages are never stored.
    ///
    /// # Errors
    ///
    /// An `x` of another shape or on another device, or a reduction other than sum, mean, min and max.
    pub fn propagate<const D: usize>(&self, x: Tensor<D>, reduce: Reduce) -> Result<Tensor<D>> {
        self.pass_messages::<D, 1>("propagate", x, None, reduce)
    }

    /// [`propagate`](Self::propagate) with each message multiplied by its edge's weight.
    ///
    /// `weight` is `[E]`, or `[E, H]` for an `x` of `[senders, H, F]`, in the order in which the
    /// edges were given. A mean divides by the number of edges, not by their weights.
    ///
    /// # Errors
    ///
    /// The errors of [`propagate`](Self::propagate), and weights of another shape, dtype or device.
    pub fn propagate_weighted<const D: usize, const W: usize>(
        &self,
        x: Tensor<D>,
        weight: Tensor<W>,
        reduce: Reduce,
    ) -> Result<Tensor<D>> {
        self.pass_messages("propagate_weighted", x, Some(weight), reduce)
    }

    /// `out[e] = ⟨x[senders[e]], y[receivers[e]]⟩`, over the last dim.
    ///
    /// `[senders, F]` and `[receivers, F]` give `[E]`; `[senders, H, F]` and `[receivers, H, F]`
    /// give `[E, H]`.
    ///
    /// # Errors
    ///
    /// Other shapes, an output rank other than `D - 1`, or different dtypes or devices.
    pub fn edge_dot<const D: usize, const O: usize>(&self, x: Tensor<D>, y: Tensor<D>) -> Result<Tensor<O>> {
        let mut call = self.senders().call("edge_dot");
        let shape = x.dims();
        self.check_senders(&call, &shape)?;
        call.require_rank(O == D - 1, "output", O, format_args!("{}, one less than the rank of `x`", D - 1))?;
        let expected = resized(&shape, 0, self.receivers().num_slots());
        call.check_shape("y", &y.dims(), &expected, "the shape of `x` with a row for each receiver")?;
        let edges = self.lists(x.is_tracked(), y.is_tracked() || self.is_sorted_by_receiver());
        let (x, y) = (call.values("x", x)?.float(), call.values("y", y)?.float());
        call.check_output_fits(&resized(&shape[..O], 0, self.len()))?;
        Ok(call.output(Values::Float(Dispatch::edge_dot(x, y, edges))))
    }

    fn pass_messages<const D: usize, const W: usize>(
        &self,
        operation: &'static str,
        x: Tensor<D>,
        weight: Option<Tensor<W>>,
        reduce: Reduce,
    ) -> Result<Tensor<D>> {
        let mut call = self.senders().call(operation);
        check_reduce(&call, reduce)?;
        let (shape, size) = (x.dims(), self.receivers().num_slots());
        self.check_senders(&call, &shape)?;
        if let Some(weight) = &weight {
            call.require_rank(W < D, "weight", W, format_args!("less than {D}, the rank of `x`"))?;
            let expected = resized(&shape[..W], 0, self.len());
            call.check_shape("weight", &weight.dims(), &expected, "with a row for each edge")?;
        }
        let edges = self.lists(x.is_tracked(), true);
        let x = call.values("x", x)?.float();
        let weight = weight.map(|weight| call.values("weight", weight)).transpose()?.map(Values::float);
        call.check_output_fits(&resized(&shape, 0, size))?;
        Ok(call.output(Values::Float(Dispatch::propagate(x, weight, edges, size, reduce))))
    }

    pub(super) fn check_senders(&self, call: &Call, x: &[usize]) -> Result<()> {
        call.require_rank((2..=3).contains(&x.len()), "x", x.len(), "2 or 3")?;
        call.check_shape("x", x, &resized(x, 0, self.senders().num_slots()), "with a row for each sender")
    }
}

pub(super) fn check_reduce(call: &Call, reduce: Reduce) -> Result<()> {
    let is_taken = !matches!(reduce, Reduce::Prod | Reduce::Assign);
    call.require(is_taken, "reduce", format_args!("{reduce:?}"), "Sum, Mean, Min or Max")
}
