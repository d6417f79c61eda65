//! Messages and scores that take a row for each edge.

use burn::backend::ops::FloatTensorOps;
use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::{Shape, Tensor};
use burn_scatter_core::{Part, Rule, Terms};

use super::call::{Call, resized};
use super::propagate::check_reduce;
use crate::primitives::Sink;
use crate::{Edges, Reduce, Result};

/// How [`Edges::propagate_with`] combines a sender's row and an edge's row into a message, element by element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Combine {
    /// Their sum.
    Add,
    /// The ReLU of their sum, as in GINE. Its derivative at 0 is 0.
    AddRelu,
    /// Their product, as in SchNet and DistMult.
    Mul,
}

impl Edges {
    /// [`propagate`](Self::propagate) of messages that combine the sender's row with the edge's own.
    ///
    /// `edge` is shaped like `x`, but has a row for each edge, in the order in which the edges were given. No message
    /// is stored. Half types are computed from f32 copies of `x` and `edge`.
    ///
    /// ```
    /// # use burn::tensor::{Device, Tensor};
    /// # use burn_scatter::prelude::*;
    /// # let device = Device::flex();
    /// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([1, 1], &device), 2)?;
    /// let atoms = Tensor::<2>::from_data([[1.0], [2.0]], &device);
    /// let bonds = Tensor::<2>::from_data([[10.0], [-5.0]], &device);
    /// let sums = edges.propagate_with(atoms, bonds, Combine::AddRelu, Reduce::Sum)?;
    /// assert_eq!(sums.try_into_vec_as::<f32>()?, [0.0, 11.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The errors of [`propagate`](Self::propagate), and an `edge` of another shape, dtype or device.
    pub fn propagate_with<const D: usize>(
        &self,
        x: Tensor<D>,
        edge: Tensor<D>,
        combine: Combine,
        reduce: Reduce,
    ) -> Result<Tensor<D>> {
        let (mut call, shape, size) = (self.senders().call("propagate_with"), x.dims(), self.receivers().num_slots());
        check_reduce(&call, reduce)?;
        self.check_senders(&call, &shape)?;
        let expected = resized(&shape, 0, self.len());
        call.check_shape("edge", &edge.dims(), &expected, "the shape of `x` with a row for each edge")?;
        let (graph, width) = (self.lists(x.is_tracked(), true).into(), shape[1..].iter().product());
        let sent = Dispatch::float_reshape(call.wide("x", x)?, Shape::new([shape[0], 1, width]));
        let edge = Dispatch::float_reshape(call.wide("edge", edge)?, Shape::new([self.len(), 1, width]));
        let shape = resized(&shape, 0, size);
        call.check_wide_output_fits(&shape)?;
        let slope = if combine == Combine::AddRelu { 0.0 } else { 1.0 };
        let rule = Rule { multiplies: combine == Combine::Mul, slope, ..Rule::sum(1, width) };
        let terms = Terms { sent: Some(sent), edge: Some(edge), ..Terms::new(rule) };
        let out = Sink::Receivers(size, reduce).of::<Dispatch>(terms, None, &graph);
        Ok(call.narrowed(Dispatch::float_reshape(out, shape.into())))
    }

    /// The score of GATv2, `[E, H]`: `⟨vector, leaky_relu(left[sender] + right[receiver] + edge)⟩` for each head.
    ///
    /// `left` is `[senders, H, F]`, `right` is `[receivers, H, F]`, `vector` is `[H, F]`, and `edge` is `[E, H, F]`.
    /// At 0 the derivative is the slope. Half types are computed from f32 copies.
    ///
    /// # Errors
    ///
    /// Other shapes, different dtypes or devices, or a slope that is not finite.
    pub fn additive_score(
        &self,
        left: Tensor<3>,
        right: Tensor<3>,
        vector: Tensor<2>,
        negative_slope: f64,
        edge: Option<Tensor<3>>,
    ) -> Result<Tensor<2>> {
        let (mut call, [_, heads, width]) = (self.senders().call("additive_score"), left.dims());
        check_finite(&call, "negative_slope", negative_slope)?;
        let graph = self.lists(left.is_tracked(), right.is_tracked() || vector.is_tracked()).into();
        let terms = Terms {
            sent: Some(call.rows("left", left, [self.senders().num_slots(), heads, width], "sender")?),
            received: Some(call.rows("right", right, [self.receivers().num_slots(), heads, width], "receiver")?),
            vector: Some(call.rows("vector", vector, [heads, width], "head")?),
            edge: edge.map(|edge| call.rows("edge", edge, [self.len(), heads, width], "edge")).transpose()?,
            ..Terms::new(Rule { slope: negative_slope, ..Rule::sum(heads, width) })
        };
        call.check_wide_output_fits(&[self.len(), heads])?;
        Ok(call.narrowed(Sink::Heads.of::<Dispatch>(terms, None, &graph)))
    }

    /// `out[r] = var(x[senders[e]])` over the edges that reach `r`, or 0 if there are none. The variance divides by the
    /// number of edges, without Bessel's correction.
    ///
    /// # Errors
    ///
    /// An `x` without a row for each sender, or on another device.
    pub fn propagate_var(&self, x: Tensor<2>) -> Result<Tensor<2>> {
        // The variance does not change with its centre at the mean, so that needs no gradient.
        let means = self.propagate(x.clone().without_autodiff(), Reduce::Mean)?;
        let (mut call, size) = (self.senders().call("propagate_var"), self.receivers().num_slots());
        let (senders, width, graph) =
            (self.senders().num_slots(), x.dims()[1], self.lists(x.is_tracked(), true).into());
        let mut one_head = |argument, rows, count, owner| {
            let rows = call.rows(argument, rows, [count, width], owner)?;
            Result::<_>::Ok(Some(Dispatch::float_reshape(rows, Shape::new([count, 1, width]))))
        };
        let terms = Terms {
            sent: one_head("x", x, senders, "sender")?,
            received: one_head("means", means.without_autodiff().neg(), size, "receiver")?,
            ..Terms::new(Rule { part: Part::HalfSquare, ..Rule::sum(1, width) })
        };
        let halves = Sink::Receivers(size, Reduce::Mean).of::<Dispatch>(terms, None, &graph);
        let halves = Dispatch::float_reshape(halves, Shape::new([size, width]));
        Ok(call.narrowed(Dispatch::float_mul_scalar(halves, 2.0.into())))
    }
}

impl Call {
    /// Admits values in f32 or f64 that have a row for each `owner`.
    pub(super) fn rows<const D: usize>(
        &mut self,
        argument: &'static str,
        tensor: Tensor<D>,
        shape: [usize; D],
        owner: &str,
    ) -> Result<DispatchTensor> {
        self.check_shape(argument, &tensor.dims(), &shape, &format!("with a row for each {owner}"))?;
        self.wide(argument, tensor)
    }
}

pub(super) fn check_finite(call: &Call, argument: &'static str, value: f64) -> Result<()> {
    call.require(value.is_finite(), argument, value, "a finite number")
}
