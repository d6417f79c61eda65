//! Matrix products, and Burn's linear layer.

use burn_ir::FloatOperationIr::Matmul;
use burn_ir::ModuleOperationIr::{Linear, LinearWeightBackward, LinearXBackward};
use burn_ir::OperationIr::{Float, Module};
use burn_scatter_machine::internal::{Factor, Function};
use burn_scatter_machine::{Program, Result, Tensor};

use super::call::{Call, Lowered, only};
use super::functions::ADD;

fn factor(tensor: &Tensor, is_transposed: bool) -> Factor<'_> {
    Factor { tensor, is_transposed }
}

/// All dims but the last as one, and the last.
fn as_matrix(shape: &[usize]) -> [usize; 2] {
    let (last, leading) = shape.split_last().expect("a factor has dims");
    [leading.iter().product(), *last]
}

/// `xᵀ · upstream`.
pub fn weight_gradient(program: &mut Program, x: &Tensor, upstream: &Tensor) -> Result<Tensor> {
    let ([inner, rows], [_, columns]) = (as_matrix(x.shape()), as_matrix(upstream.shape()));
    program.matmul([1, rows, inner, columns], [factor(x, true), factor(upstream, false)], &[rows, columns])
}

/// The rows of `x`, whatever its leading dims, times one matrix.
fn map_rows(call: &mut Call, x: &Tensor, weight: Factor) -> Result<Tensor> {
    let ([rows, inner], [_, columns]) = (as_matrix(x.shape()), as_matrix(call.shape));
    call.program.matmul([1, rows, inner, columns], [factor(x, false), weight], call.shape)
}

pub fn lower(call: &mut Call) -> Lowered {
    let (operation, inputs) = (call.operation, call.inputs.clone());
    only(match (operation, &inputs[..]) {
        (Float(_, Matmul(_)), [left, right]) => batched(call, left, right),
        (Module(Linear(_)), [x, weight]) => map_rows(call, x, factor(weight, false)),
        (Module(Linear(_)), [x, weight, bias]) => {
            let product = map_rows(call, x, factor(weight, false))?;
            call.map(ADD, [&product, bias], call.shape, call.dtype)
        }
        (Module(LinearXBackward(_)), [weight, upstream]) => map_rows(call, upstream, factor(weight, true)),
        (Module(LinearWeightBackward(_)), [x, upstream]) => weight_gradient(&mut call.program, x, upstream),
        _ => return Ok(None),
    })
}

fn batched(call: &mut Call, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let (batch, matrix) = call.shape.split_at(call.shape.len() - 2);
    if right.shape().iter().rev().skip(2).all(|&len| len == 1) {
        return map_rows(call, left, factor(right, false));
    }
    let mut expanded = |x: &Tensor| match x.shape().split_at(x.shape().len() - 2) {
        (own, _) if own == batch => Ok(x.clone()),
        (_, matrix) => call.map(Function::COPY, [x], &[batch, matrix].concat(), x.dtype()),
    };
    let (left, right) = (expanded(left)?, expanded(right)?);
    let extent = [batch.iter().product(), matrix[0], as_matrix(left.shape())[1], matrix[1]];
    call.program.matmul(extent, [factor(&left, false), factor(&right, false)], call.shape)
}
