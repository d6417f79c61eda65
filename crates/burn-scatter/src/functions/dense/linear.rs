//! Linear maps of rows.

use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::Tensor;

use super::Epilogue;
use super::step::Step;
use crate::Result;
use crate::primitives::{Linear, Term};

/// `epilogue(x · weight + bias)`, for an `x` of `[rows, inputs]` and a `weight` of `[inputs, outputs]`.
///
/// The backward pass keeps `x` only if `weight` needs a gradient. It also keeps what [`activate`](super::activate)
/// keeps.
///
/// The product may skip the zeros of `x`, which changes no bit of the output, but can change the last digits of the
/// gradients. Zero times a weight or gradient that is not finite is still NaN.
///
/// # Errors
///
/// Shapes that do not fit, different dtypes or devices, or a probability of dropout outside `0..=1`.
pub fn linear(x: Tensor<2>, weight: Tensor<2>, bias: Option<Tensor<1>>, epilogue: Epilogue) -> Result<Tensor<2>> {
    let mut sum = Sum::new("linear", &x, weight.dims()[1], epilogue)?;
    let first = sum.term(["x", "weight"], (x, weight))?;
    sum.run(None, [Some(first), None], bias)
}

/// `epilogue(x₁ · weight₁ + x₂ · weight₂ + bias)` for two pairs `(x, weight)`, without storing either product.
///
/// # Errors
///
/// The errors of [`linear`].
pub fn linear_sum(
    first: (Tensor<2>, Tensor<2>),
    second: (Tensor<2>, Tensor<2>),
    bias: Option<Tensor<1>>,
    epilogue: Epilogue,
) -> Result<Tensor<2>> {
    let mut sum = Sum::new("linear_sum", &first.0, first.1.dims()[1], epilogue)?;
    let terms = [sum.term(["first.0", "first.1"], first)?, sum.term(["second.0", "second.1"], second)?];
    sum.run(None, terms.map(Some), bias)
}

/// `base + x · weight + bias`, where `term` is `(x, weight)`. `base` is updated in place unless it is shared.
///
/// # Errors
///
/// The errors of [`linear`], and a `base` of another shape than the product.
pub fn add_linear(base: Tensor<2>, term: Option<(Tensor<2>, Tensor<2>)>, bias: Option<Tensor<1>>) -> Result<Tensor<2>> {
    if term.is_none() && bias.is_none() {
        return Ok(base);
    }
    let mut sum = Sum::new("add_linear", &base, base.dims()[1], Epilogue::NONE)?;
    let base = sum.step.values("base", base)?;
    let term = term.map(|term| sum.term(["x", "weight"], term)).transpose()?;
    sum.run(Some(base), [term, None], bias)
}

struct Sum {
    step: Step,
    shape: [usize; 2],
}

impl Sum {
    fn new(operation: &'static str, x: &Tensor<2>, outputs: usize, epilogue: Epilogue) -> Result<Self> {
        Ok(Self { step: Step::new(operation, x, epilogue)?, shape: [x.dims()[0], outputs] })
    }

    fn term(&mut self, names: [&'static str; 2], (x, weight): (Tensor<2>, Tensor<2>)) -> Result<Term<Dispatch>> {
        let (call, [rows, outputs], inputs) = (&self.step.call, self.shape, x.dims()[1]);
        call.check_shape(names[0], &x.dims(), &[rows, inputs], "with as many rows as the result")?;
        call.check_shape(names[1], &weight.dims(), &[inputs, outputs], "which is [inputs, outputs]")?;
        self.step.note_weight(&weight);
        Ok(Term { x: self.step.values(names[0], x)?, weight: self.step.values(names[1], weight)? })
    }

    fn run(
        mut self,
        base: Option<DispatchTensor>,
        [first, second]: [Option<Term<Dispatch>>; 2],
        bias: Option<Tensor<1>>,
    ) -> Result<Tensor<2>> {
        if let Some(bias) = &bias {
            self.step.call.check_shape("bias", &bias.dims(), &self.shape[1..], "with one value for each output")?;
            self.step.note_weight(bias);
        }
        let bias = bias.map(|bias| self.step.values("bias", bias)).transpose()?;
        self.step.call.check_output_fits(&self.shape)?;
        self.step.run::<Linear, 2>(|epilogue, key| Linear { epilogue, base, first, second, bias, key })
    }
}
