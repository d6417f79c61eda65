//! Sends each operation to a tile program, to its steps, or to the host.

use burn_ir::{OperationIr, TensorIr};
use burn_router::{RouterClient, RouterTensor};
use burn_scatter::internal::backend::{Bare, Composite, GREETING_ID, ID, Op, decode};
use burn_scatter::ops::Values;
use burn_scatter_machine::{Machine, Tensor};

use crate::client::TileClient;
use crate::{Result, TileBackend, burn_ops, programs};

pub fn execute(
    client: &TileClient,
    machine: &Machine,
    operation: OperationIr,
    inputs: Vec<Tensor>,
) -> Result<Vec<Tensor>> {
    match &operation {
        OperationIr::Custom(custom) if [ID, GREETING_ID].contains(&custom.id.as_str()) => match decode(custom) {
            Op::Basic(op) => programs::run(machine, op, inputs, &custom.outputs),
            // Its steps would copy the transpose of an input.
            Op::Composite(op @ Composite::WeightGradient(_)) => {
                let mut program = machine.start(op.name(), &[&inputs[0], &inputs[1]]);
                Ok(vec![burn_ops::weight_gradient(&mut program, &inputs[0], &inputs[1])?])
            }
            Op::Composite(op) => take_steps(client, op, inputs, &custom.inputs),
        },
        _ => burn_ops::run(machine, &operation, inputs),
    }
}

/// The tiles fuse nothing. Each step comes back to the client as an operation of its own.
fn take_steps(
    client: &TileClient,
    op: Composite<Bare>,
    inputs: Vec<Tensor>,
    described: &[TensorIr],
) -> Result<Vec<Tensor>> {
    let mut inputs = inputs.into_iter().zip(described);
    let op = op.map::<TileBackend>(&mut |_, _| {
        let ((tensor, input), id) = (inputs.next().expect("an input is missing"), client.create_empty_handle());
        client.keep(id, tensor);
        let tensor = RouterTensor::new(id, input.shape.clone(), input.dtype, client.clone());
        if input.dtype.is_float() { Values::Float(tensor) } else { Values::Int(tensor) }
    });
    op.steps()
        .into_iter()
        .map(|(Values::Float(output) | Values::Int(output))| client.fetch(&output.into_ir()))
        .collect()
}
