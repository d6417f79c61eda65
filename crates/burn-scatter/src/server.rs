//! Runs this crate's primitives for the clients of a router.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use burn_ir::BackendIr;
use burn_router::CustomOpRegistry;

use crate::backends::wire;
use crate::ops::ScatterBackend;

/// Lets a burn-remote server run this crate's operations for its clients.
///
/// Pass the registry to the server's `with_custom_ops`. A server without these operations drops the connection when a
/// client first calls one. `CustomOpRegistry` is in the crate `burn-router`, whose version must match Burn's.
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

/// A listener for a burn-remote server that only this process is to reach, at a loopback address that `random` picks.
///
/// Such a server holds up to 1 GiB for any peer, before it asks for a token. A web page can try every port of one address,
/// but not of millions. macOS has only the usual one.
pub fn hidden_listener(random: u32) -> std::io::Result<TcpListener> {
    let [a, b, c, _] = random.to_ne_bytes();
    let addresses = [Ipv4Addr::new(127, a, b, c.clamp(2, 254)), Ipv4Addr::LOCALHOST];
    TcpListener::bind(&addresses.map(|address| SocketAddr::from((address, 0)))[..])
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn nothing_listens_at_the_usual_loopback_address() {
    let addresses = [0, u32::MAX].map(|random| hidden_listener(random).unwrap().local_addr().unwrap().ip().to_string());
    assert_eq!(addresses, ["127.0.0.2", "127.255.255.254"]);
}
