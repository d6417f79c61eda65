//! The table of Burn's own operations: which tile program runs each. Flex computes those that it does not list.

mod functions;
mod indexing;
mod layout;
mod products;
mod reductions;

use burn_ir::BaseOperationIr::Reshape;
use burn_ir::OperationIr::{BaseBool, BaseFloat, BaseInt, Float, NumericInt};
use burn_ir::{FloatOperationIr, NumericOperationIr, OperationIr, TensorIr};
use burn_scatter_machine::internal::{Function, Operand};
use burn_scatter_machine::{self as machine, Dtype, Machine, Program, Tensor};
pub use products::weight_gradient;

use crate::{Result, host, names, transfer};

/// An operation on its way through the tiles.
struct Call<'a> {
    program: Program<'a>,
    operation: &'a OperationIr,
    /// In the order of [`OperationIr::inputs`].
    inputs: Vec<Tensor>,
    /// Of the first output.
    shape: &'a [usize],
    dtype: Dtype,
}

/// The outputs, in any shape, or `None` for an operation that is not in this part of the table.
type Lowered = machine::Result<Option<Vec<Tensor>>>;

const TABLE: [fn(&mut Call) -> Lowered; 5] =
    [functions::lower, layout::lower, reductions::lower, products::lower, indexing::lower];

pub fn run(machine: &Machine, operation: &OperationIr, mut inputs: Vec<Tensor>) -> Result<Vec<Tensor>> {
    if let BaseFloat(Reshape(op)) | BaseInt(Reshape(op)) | BaseBool(Reshape(op)) = operation {
        return Ok(vec![inputs.remove(0).reshape(&op.out.shape)?]);
    }
    let (name, first) = (names::of_burn(operation), operation.outputs().next());
    let dtype = first.map_or(Ok(Dtype::U8), |out| transfer::stored_dtype(out.dtype))?;
    let program = machine.start(&name, &inputs.iter().collect::<Vec<_>>());
    let mut call = Call { program, operation, inputs, shape: first.map_or(&[], |out| &out.shape), dtype };
    for lower in TABLE {
        if let Some(results) = lower(&mut call)? {
            let shaped = results.into_iter().zip(operation.outputs()).map(|(tensor, out)| tensor.reshape(&out.shape));
            return Ok(shaped.collect::<machine::Result<_>>()?);
        }
    }
    let mut outputs = host::run(machine, &name, operation, &call.inputs)?;
    match drawn(operation) {
        // The numbers are Flex's, so that a seed gives one model everywhere.
        Some(_) => call.program.draw(&mut outputs[0])?,
        None => call.program.leave_to_host(),
    }
    Ok(outputs)
}

/// The output of an operation that draws random numbers.
pub fn drawn(operation: &OperationIr) -> Option<&TensorIr> {
    match operation {
        Float(_, FloatOperationIr::Random(op)) | NumericInt(_, NumericOperationIr::IntRandom(op)) => Some(&op.out),
        _ => None,
    }
}

impl Call<'_> {
    fn map<const N: usize>(
        &mut self,
        function: Function,
        tensors: [&Tensor; N],
        shape: &[usize],
        dtype: Dtype,
    ) -> machine::Result<Tensor> {
        self.program.elementwise(function, &tensors.map(|tensor| Operand::Tensor(tensor.clone())), shape, dtype)
    }

    /// The type that results are kept in between the stages of one operation.
    fn wide_dtype(&self) -> Dtype {
        if matches!(self.dtype, Dtype::F16 | Dtype::Bf16) { Dtype::F32 } else { self.dtype }
    }
}

fn only(output: machine::Result<Tensor>) -> Lowered {
    output.map(|output| Some(vec![output]))
}
