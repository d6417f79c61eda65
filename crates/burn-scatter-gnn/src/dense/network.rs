//! The networks inside a layer.

use burn::module::{Module, ModuleDisplay, Param};
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn_scatter::Result;
use burn_scatter::dense::{self, Epilogue};

use crate::arguments::or_panic;
use crate::precision::on_rows;

/// A module that transforms each row of a matrix. Implement it to use your own network in a
/// [`GinConv`](crate::GinConv), a [`GineConv`](crate::GineConv), an [`EdgeConv`](crate::EdgeConv) or a
/// [`MessageConv`](crate::MessageConv).
pub trait Network: Module + ModuleDisplay {
    /// Maps `[rows, d_input]` to `[rows, d_output]`. Within a layer in f16, the rows and the parameters are f32, so
    /// cast any other tensor to the rows' dtype.
    fn forward(&self, rows: Tensor<2>) -> Tensor<2>;

    /// Splits the network into its first linear layer and the rest, if it starts with one. A graph layer can then apply
    /// that linear layer to the nodes instead of the edges, which saves time and memory.
    fn first_linear(&self) -> Option<FirstLinear<'_>> {
        None
    }
}

type Rest<'a> = Box<dyn Fn(Tensor<2>) -> Tensor<2> + 'a>;

/// A [`Network`] split into its first linear layer and the rest.
pub struct FirstLinear<'a> {
    pub(crate) first: &'a Linear,
    pub(crate) rest: Option<Rest<'a>>,
}

impl<'a> FirstLinear<'a> {
    /// Describes a network that consists only of `first`.
    pub fn new(first: &'a Linear) -> Self {
        Self { first, rest: None }
    }

    /// Sets the function that the network applies after its first linear layer.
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
