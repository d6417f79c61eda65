//! Queues the primitives under fusion, which runs them on the backend that it wraps.

use std::marker::PhantomData;

use burn_fusion::custom::{CustomOpIr, HandleContainer, Operation, OperationIr, StreamId};
use burn_fusion::{ExecutionError, Fusion, FusionBackend, FusionRuntime};

use super::{on_one_type, wire};
use crate::arguments::Values;
use crate::primitives::{Composite, Kernels, Meta, Op, Shapes};

#[derive(Debug)]
struct Queued<B>(CustomOpIr, PhantomData<B>);

impl<B: FusionBackend + Kernels> Operation<B::FusionRuntime> for Queued<B> {
    fn execute(
        &self,
        handles: &mut HandleContainer<<B::FusionRuntime as FusionRuntime>::FusionHandle>,
    ) -> Result<(), ExecutionError> {
        wire::execute::<B>(handles, &self.0);
        Ok(())
    }
}

impl<B: FusionBackend + Kernels> Kernels for Fusion<B> {
    /// The other steps are taken up here, where Burn's operations among them can fuse.
    fn overrides(op: &Composite<Shapes>) -> bool {
        B::overrides(op)
    }

    fn launch(op: Op<Self>, outputs: &[Meta]) -> Vec<Values<Self>> {
        on_one_type(op, outputs, |op| {
            let (op, inputs) = op.split();
            let client = inputs[0].client.clone();
            let inputs: Vec<_> = inputs.into_iter().map(|input| input.into_ir()).collect();
            let custom = wire::encode(&op, &inputs, outputs, || client.create_empty_handle());
            let queued = Queued::<B>(custom.clone(), PhantomData);
            client.register(StreamId::current(), OperationIr::Custom(custom), queued)
        })
    }
}
