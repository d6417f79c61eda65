//! Has Flex compute what the tiles have no program for, and maps the results back.

use std::sync::LazyLock;

use burn::backend::flex::FlexDevice;
use burn::backend::{Flex, TensorData, read_sync};
use burn_ir::{BaseOperationIr, OperationIr, TensorIr, TensorStatus};
use burn_router::{CustomOpRegistry, TensorInterpreter};
use burn_scatter::internal::backend::register_remote_ops;
use burn_scatter_machine::{Machine, Tensor};

use crate::{Error, Result, transfer};

pub fn run(machine: &Machine, name: &str, operation: OperationIr, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    machine.record_host_work(name);
    // First, so that the host never computes a result that the tiles cannot hold.
    let described: Vec<_> = operation.outputs().cloned().collect();
    let outputs = described.iter().map(|output| transfer::reserve(machine, name, &output.shape, output.dtype));
    let mut outputs = outputs.collect::<Result<Vec<_>>>()?;

    let inputs = inputs.iter().zip(operation.inputs()).map(|(tensor, input)| transfer::read(tensor, input)).collect();
    let results = match operation {
        // Burn's interpreter panics on this. Writing converts.
        OperationIr::BaseInt(BaseOperationIr::Cast(_)) => inputs,
        _ => interpret(operation, inputs, &described)?,
    };
    for ((tensor, data), output) in outputs.iter_mut().zip(results).zip(&described) {
        transfer::write(tensor, data, output.dtype)?;
    }
    Ok(outputs)
}

fn interpret(operation: OperationIr, inputs: Vec<TensorData>, outputs: &[TensorIr]) -> Result<Vec<TensorData>> {
    static PRIMITIVES: LazyLock<CustomOpRegistry<Flex>> = LazyLock::new(|| {
        let mut registry = CustomOpRegistry::new();
        register_remote_ops(&mut registry);
        registry
    });
    let mut flex = TensorInterpreter::<Flex>::with_custom_ops(FlexDevice, PRIMITIVES.clone());
    operation.inputs().zip(inputs).for_each(|(input, data)| flex.register_tensor_data_id(input.id, data));
    flex.register_op(operation);
    let read = |output: &TensorIr| {
        let data = read_sync(flex.read_tensor_async(TensorIr { status: TensorStatus::ReadWrite, ..output.clone() }));
        data.map_err(|cause| Error::Execution(cause.to_string()))
    };
    outputs.iter().map(read).collect()
}
