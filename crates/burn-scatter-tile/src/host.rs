//! Has Flex compute what the tiles have no program for, and maps the results back.

use burn::backend::flex::FlexDevice;
use burn::backend::{Flex, TensorData, read_sync};
use burn_ir::{OperationIr, TensorIr, TensorStatus};
use burn_router::TensorInterpreter;
use burn_scatter_machine::{Machine, Tensor};

use crate::{Error, Result, transfer};

/// The outputs have the default mapping. They have no values if an input has none.
pub fn run(machine: &Machine, name: &str, operation: &OperationIr, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    let (described, has_inputs): (Vec<_>, _) =
        (operation.outputs().cloned().collect(), inputs.iter().all(Tensor::has_values));
    // First, so that the host never computes a result that the tiles cannot hold.
    let reserve = |TensorIr { shape, dtype, .. }: &TensorIr| -> Result<_> {
        let dtype = transfer::stored_dtype(*dtype)?;
        Ok(if has_inputs { machine.zeros(name, shape, dtype, None) } else { machine.placeholder(name, shape, dtype) }?)
    };
    let mut outputs = described.iter().map(reserve).collect::<Result<Vec<_>>>()?;
    if !outputs.iter().any(Tensor::has_values) {
        return Ok(outputs);
    }
    let inputs = inputs.iter().zip(operation.inputs()).map(|(tensor, input)| transfer::read(tensor, input)).collect();
    let results = interpret(operation.clone(), inputs, &described)?;
    for ((tensor, data), output) in outputs.iter_mut().zip(results).zip(&described) {
        transfer::write(tensor, data, output.dtype)?;
    }
    Ok(outputs)
}

fn interpret(operation: OperationIr, inputs: Vec<TensorData>, outputs: &[TensorIr]) -> Result<Vec<TensorData>> {
    let mut flex = TensorInterpreter::<Flex>::new(FlexDevice);
    operation.inputs().zip(inputs).for_each(|(input, data)| flex.register_tensor_data_id(input.id, data));
    flex.register_op(operation);
    let read = |output: &TensorIr| {
        let data = read_sync(flex.read_tensor_async(TensorIr { status: TensorStatus::ReadWrite, ..output.clone() }));
        data.map_err(|cause| Error::Execution(cause.to_string()))
    };
    outputs.iter().map(read).collect()
}
