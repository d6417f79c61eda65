//! Queues the primitives under fusion, which runs them on the backend that it wraps.

use std::marker::PhantomData;

use burn_fusion::custom::{CustomOpIr, HandleContainer, Operation, OperationIr, StreamId};
use burn_fusion::{ExecutionError, Fusion, FusionBackend, FusionRuntime};

use super::{on_primitives, wire};
use crate::executor::{Execute, Inputs, Op};
use crate::ops::Values;

#[derive(Debug)]
struct Queued<B>(CustomOpIr, PhantomData<B>);

impl<B: FusionBackend + Execute> Operation<B::FusionRuntime> for Queued<B> {
    fn execute(
        &self,
        handles: &mut HandleContainer<<B::FusionRuntime as FusionRuntime>::FusionHandle>,
    ) -> Result<(), ExecutionError> {
        wire::execute::<B>(handles, &self.0);
        Ok(())
    }
}

impl<B: FusionBackend + Execute> Execute for Fusion<B> {
    fn execute(op: &Op, inputs: Inputs<Values<Self>>) -> Vec<Values<Self>> {
        on_primitives(op, inputs, |inputs, outputs| {
            let client = inputs.first().client.clone();
            let custom =
                wire::encode(op, inputs.map(|input| input.into_ir()), outputs, || client.create_empty_handle());
            let queued = Queued::<B>(custom.clone(), PhantomData);
            client.register(StreamId::current(), OperationIr::Custom(custom), queued)
        })
    }
}
