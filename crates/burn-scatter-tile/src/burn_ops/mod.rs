//! The table of Burn's own operations: which tile program runs each. Flex computes those that it does not list.

mod call;
mod functions;
mod indexing;
mod layout;
mod products;
mod reductions;

use burn_ir::BaseOperationIr::Reshape;
use burn_ir::OperationIr::{BaseBool, BaseFloat, BaseInt, Float, NumericInt};
use burn_ir::{FloatOperationIr, NumericOperationIr, OperationIr, TensorIr};
use burn_scatter_machine::{self as machine, Dtype, Machine, Tensor};
use call::{Call, Lowered};
pub use products::weight_gradient;

use crate::{Result, host, names, transfer};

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
