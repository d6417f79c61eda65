//! Sends the primitives through Burn's router, and runs them on the server at its other end.

use burn_ir::{BackendIr, OperationIr};
use burn_router::{BackendRouter, CustomOpRegistry, RouterChannel, RouterClient};

use super::{on_primitives, wire};
use crate::executor::{Execute, Inputs, Op};
use crate::ops::Values;

/// Lets a burn-remote server run this crate's operations for its clients.
///
/// `B` is any backend that has kernels here. Pass the registry to the server's `with_custom_ops`.
/// A server without them drops the connection at the first operation. The registry's type is in
/// the crate `burn-router`, of Burn's version.
///
/// ```
/// let mut registry = burn_router::CustomOpRegistry::<burn::backend::Flex>::new();
/// burn_scatter::register_remote_ops(&mut registry);
/// ```
pub fn register_remote_ops<B: BackendIr + Execute>(registry: &mut CustomOpRegistry<B>) {
    registry.register(wire::ID, |handles, custom, _| wire::execute::<B>(handles, custom));
}

impl<C: RouterChannel> Execute for BackendRouter<C> {
    fn execute(op: &Op, inputs: Inputs<Values<Self>>) -> Vec<Values<Self>> {
        on_primitives(op, inputs, |inputs, outputs| {
            let client = inputs.first().client.clone();
            let custom =
                wire::encode(op, inputs.map(|input| input.into_ir()), outputs, || client.create_empty_handle());
            client.register(OperationIr::Custom(custom))
        })
    }
}
