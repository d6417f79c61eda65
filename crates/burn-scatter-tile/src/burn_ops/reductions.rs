//! Reductions, and the softmaxes and normalisations that are made of them.

use std::cmp::Ordering::{Greater, Less};
use std::ops::Range;

use burn::backend::DType;
use burn_ir::OperationIr::{Activation, BaseBool, BaseFloat, BaseInt, Module, NumericFloat, NumericInt};
use burn_ir::{ActivationOperationIr, BaseOperationIr, ModuleOperationIr, NumericOperationIr, ScalarIr};
use burn_scatter_machine::internal::Class::{Arithmetic, Scalar};
use burn_scatter_machine::internal::{Fold, Function, Operand};
use burn_scatter_machine::{Dtype, Result, Tensor};

use super::call::{Call, Lowered, only};
use super::functions::{ABS, IS_NOT_ZERO, number, of_floats};
use crate::transfer;

const LEAST: Fold = Fold::Extremum(Less);
const GREATEST: Fold = Fold::Extremum(Greater);

fn along(dim: usize) -> Range<usize> {
    dim..dim + 1
}

pub fn lower(call: &mut Call) -> Lowered {
    let Some(x) = call.inputs.first().cloned() else { return Ok(None) };
    let (rank, dtype) = (x.shape().len(), call.dtype);
    match call.operation {
        NumericFloat(_, op) | NumericInt(_, op) => numeric(call, op, &x),
        BaseFloat(op) | BaseInt(op) | BaseBool(op) => {
            let (all, dims) = match op {
                BaseOperationIr::All(_) => (true, 0..rank),
                BaseOperationIr::Any(_) => (false, 0..rank),
                BaseOperationIr::AllDim(op) => (true, along(op.axis)),
                BaseOperationIr::AnyDim(op) => (false, along(op.axis)),
                _ => return Ok(None),
            };
            // Unlike an extremum, a product and a sum have a value for no elements.
            let flags = call.map(IS_NOT_ZERO, [&x], x.shape(), dtype)?;
            let count = call.program.fold(if all { Fold::Product } else { Fold::Sum }, &flags, dims, Dtype::I64)?;
            only(call.map(IS_NOT_ZERO, [&count], count.shape(), dtype))
        }
        Activation(ActivationOperationIr::Softmax(op)) => only(softmax(call, &x, op.axis, GREATEST, false)),
        Activation(ActivationOperationIr::Softmin(op)) => only(softmax(call, &x, op.axis, LEAST, false)),
        Activation(ActivationOperationIr::LogSoftmax(op)) => only(softmax(call, &x, op.axis, GREATEST, true)),
        Module(ModuleOperationIr::LinearBiasBackward(_)) => only(call.program.fold(Fold::Sum, &x, 0..rank - 1, dtype)),
        Module(ModuleOperationIr::LayerNorm(op)) => {
            let (row, wide, affine) = (along(rank - 1), call.wide_dtype(), call.inputs[1..].to_vec());
            let mean = call.program.fold(Fold::Mean, &x, row.clone(), wide)?;
            let squares =
                call.map(of_floats(Arithmetic, |x, mean, _| (x - mean) * (x - mean)), [&x, &mean], x.shape(), wide)?;
            let variance = call.program.fold(Fold::Mean, &squares, row, wide)?;
            drop(squares);
            only(normalize(call, [&x, &mean, &variance], op.epsilon, &affine))
        }
        Module(ModuleOperationIr::BatchNorm(op)) => {
            let channels = [&x.shape()[1..2], &vec![1; rank - 2]].concat();
            let of = |tensor: &burn_ir::TensorIr| {
                let at = call.operation.inputs().position(|input| input.id == tensor.id).expect("it is an input");
                call.inputs[at].clone().reshape(&channels)
            };
            let (mean, variance, affine) = (of(&op.mean)?, of(&op.variance)?, [of(&op.gamma)?, of(&op.beta)?]);
            only(normalize(call, [&x, &mean, &variance], op.epsilon, &affine))
        }
        _ => Ok(None),
    }
}

fn numeric(call: &mut Call, op: &NumericOperationIr, x: &Tensor) -> Lowered {
    use NumericOperationIr::*;
    let (all, dtype) = (0..x.shape().len(), call.dtype);
    let (fold, dims) = match op {
        Sum(_) => (Fold::Sum, all),
        Mean(_) => (Fold::Mean, all),
        Prod(_) => (Fold::Product, all),
        Min(_) => (LEAST, all),
        Max(_) | MaxAbs(_) => (GREATEST, all),
        SumDim(op) => (Fold::Sum, along(op.axis)),
        MeanDim(op) => (Fold::Mean, along(op.axis)),
        ProdDim(op) => (Fold::Product, along(op.axis)),
        MinDim(op) | ArgMin(op) => (LEAST, along(op.axis)),
        MaxDim(op) | ArgMax(op) | MaxAbsDim(op) => (GREATEST, along(op.axis)),
        MinDimWithIndices(op) => (LEAST, along(op.dim)),
        MaxDimWithIndices(op) => (GREATEST, along(op.dim)),
        CumSum(op) => return only(call.program.scan(x, op.axis)),
        SumDims(op) => {
            let wide = call.wide_dtype();
            let sums =
                op.axes.iter().try_fold(x.clone(), |x, &dim| call.program.fold(Fold::Sum, &x, along(dim), wide))?;
            return only(call.map(Function::COPY, [&sums], sums.shape(), dtype));
        }
        _ => return Ok(None),
    };
    let x = &if matches!(op, MaxAbs(_) | MaxAbsDim(_)) { call.map(ABS, [x], x.shape(), dtype)? } else { x.clone() };
    let values = call.program.fold(fold, x, dims.clone(), x.dtype())?;
    match op {
        ArgMin(_) | ArgMax(_) => only(call.program.locate(x, &values, dims.start, dtype)),
        MinDimWithIndices(op) | MaxDimWithIndices(op) => {
            let dtype = transfer::stored_dtype(op.out_indices.dtype).expect("positions are integers");
            let positions = call.program.locate(x, &values, dims.start, dtype)?;
            Ok(Some(vec![values, positions]))
        }
        _ => only(Ok(values)),
    }
}

/// The elements that are the `favourite` extremum get the largest share.
fn softmax(call: &mut Call, x: &Tensor, dim: usize, favourite: Fold, is_logarithmic: bool) -> Result<Tensor> {
    let (shape, dtype, wide) = (x.shape(), call.dtype, call.wide_dtype());
    if shape.contains(&0) {
        return Ok(x.clone());
    }
    let centres = call.program.fold(favourite, x, along(dim), dtype)?;
    let terms = call.map(of_floats(Scalar, |x, centre, _| (-(x - centre).abs()).exp()), [x, &centres], shape, wide)?;
    let sums = call.program.fold(Fold::Sum, &terms, along(dim), wide)?;
    match is_logarithmic {
        true => call.map(of_floats(Scalar, |x, centre, sum| x - centre - sum.ln()), [x, &centres, &sums], shape, dtype),
        false => call.map(of_floats(Scalar, |term, sum, _| term / sum), [&terms, &sums], shape, dtype),
    }
}

/// `affine` holds a scale, and perhaps a shift.
fn normalize(
    call: &mut Call,
    [x, mean, variance]: [&Tensor; 3],
    epsilon: ScalarIr,
    affine: &[Tensor],
) -> Result<Tensor> {
    let (wide, operands) = (call.wide_dtype(), [Operand::Tensor(variance.clone()), number(epsilon, DType::F64)]);
    let inverse_root = of_floats(Scalar, |variance, epsilon, _| (variance + epsilon).sqrt().recip());
    let factors = call.program.elementwise(inverse_root, &operands, variance.shape(), wide)?;
    let standard =
        call.map(of_floats(Arithmetic, |x, mean, factor| (x - mean) * factor), [x, mean, &factors], x.shape(), wide)?;
    let operands: Vec<_> = [standard].into_iter().chain(affine.iter().cloned()).map(Operand::Tensor).collect();
    call.program.elementwise(
        of_floats(Arithmetic, |x, scale, shift| x * scale + shift),
        &operands,
        x.shape(),
        call.dtype,
    )
}
