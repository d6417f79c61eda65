//! The networks inside a layer.

use burn::module::{Module, ModuleDisplay, Param};
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn_scatter::Result;
use burn_scatter::dense::{self, Epilogue};

use crate::arguments::or_panic;
use crate::precision::on_rows;

/// A module that maps rows to rows. Implement it to use your own in a [`GinConv`](crate::GinConv),
/// a [`GineConv`](crate::GineConv) or an [`EdgeConv`](crate::EdgeConv).
pub trait Network: Module + ModuleDisplay {
    /// Maps `[rows, d_input]` to `[rows, d_output]`. Within a layer in f16, the rows and the parameters are f32, so cast
    /// any other tensor to the rows' dtype.
    fn forward(&self, rows: Tensor<2>) -> Tensor<2>;

    /// The same in two parts, if the first step is linear. A layer can then take that step for the nodes, and not
    /// for the edges.
    fn first_linear(&self) -> Option<FirstLinear<'_>> {
        None
    }
}

type Rest<'a> = Box<dyn Fn(Tensor<2>) -> Tensor<2> + 'a>;

/// A [`Network`] as its first, linear, step and what follows that.
pub struct FirstLinear<'a> {
    pub(crate) first: &'a Linear,
    pub(crate) rest: Option<Rest<'a>>,
}

impl<'a> FirstLinear<'a> {
    /// A network that is only this step.
    pub fn new(first: &'a Linear) -> Self {
        Self { first, rest: None }
    }

    /// A network that goes on with `rest`.
    pub fn followed_by(self, rest: impl Fn(Tensor<2>) -> Tensor<2> + 'a) -> Self {
        Self { rest: Some(Box::new(rest)), ..self }
    }

    /// From the output of the first step to that of the network.
    pub(crate) fn finish(&self, rows: Tensor<2>) -> Tensor<2> {
        self.rest.iter().fold(rows, |rows, rest| rest(rows))
    }

    /// The rows of the weight for the `at`-th of several inputs of this width, which are side by side.
    pub(crate) fn block(&self, at: usize, width: usize) -> Tensor<2> {
        self.first.weight.val().narrow(0, at * width, width)
    }

    pub(crate) fn bias(&self) -> Option<Tensor<1>> {
        self.first.bias.as_ref().map(Param::val)
    }
}

impl Network for Linear {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        on_rows(self, rows, |layer, rows| or_panic(linear(layer, rows, Epilogue::NONE)))
    }

    fn first_linear(&self) -> Option<FirstLinear<'_>> {
        Some(FirstLinear::new(self))
    }
}

pub fn linear(layer: &Linear, rows: Tensor<2>, epilogue: Epilogue) -> Result<Tensor<2>> {
    dense::linear(rows, layer.weight.val(), layer.bias.as_ref().map(Param::val), epilogue)
}
