//! Sends the primitives through Burn's router.

use burn_ir::OperationIr;
use burn_router::{BackendRouter, RouterChannel, RouterClient};

use super::{on_one_type, wire};
use crate::arguments::Values;
use crate::primitives::{Composite, Kernels, Meta, Op, Shapes};

impl<C: RouterChannel> Kernels for BackendRouter<C> {
    /// Only the other end knows whether it has a kernel. If not, it takes the steps.
    fn overrides(_: &Composite<Shapes>) -> bool {
        true
    }

    fn launch(op: Op<Self>, outputs: &[Meta]) -> Vec<Values<Self>> {
        on_one_type(op, outputs, |op| {
            let (op, inputs) = op.split();
            let client = inputs[0].client.clone();
            let inputs: Vec<_> = inputs.into_iter().map(|input| input.into_ir()).collect();
            client.register(OperationIr::Custom(wire::encode(&op, &inputs, outputs, || client.create_empty_handle())))
        })
    }
}
