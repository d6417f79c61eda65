//! Runs this crate's primitives for the clients of a router.

use burn_ir::BackendIr;
use burn_router::CustomOpRegistry;

use crate::backends::wire;
use crate::ops::ScatterBackend;

/// Lets a burn-remote server run this crate's operations for its clients.
///
/// Pass the registry to the server's `with_custom_ops`. A server without them drops the connection
/// at the first operation. The registry's type is in the crate `burn-router`, of Burn's version.
///
/// ```
/// let mut registry = burn_router::CustomOpRegistry::<burn::backend::Flex>::new();
/// burn_scatter::register_remote_ops(&mut registry);
/// ```
pub fn register_remote_ops<B: BackendIr + ScatterBackend>(registry: &mut CustomOpRegistry<B>) {
    for id in [wire::ID, wire::GREETING_ID] {
        registry.register(id, |handles, custom, _| wire::execute::<B>(handles, custom));
    }
}
