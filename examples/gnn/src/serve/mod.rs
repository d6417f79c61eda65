//! A server that computes on a local device for trainers in other processes.

mod gate;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use burn::backend::DispatchDevice;
use burn_ir::BackendIr;
use burn_remote::server::{AuthorizationRequest, BackendServer, ServeError, TokenAuthorizer, WebSocketTransport};
use burn_router::CustomOpRegistry;
use burn_scatter::ops::ScatterBackend;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use self::gate::Gate;
use crate::backend::Backend;

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// A burn-remote server that knows burn-scatter's operations. It stops when it is dropped.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    serving: JoinHandle<Result<(), ServeError>>,
    /// `None` only while dropping.
    runtime: Option<Runtime>,
}

impl Server {
    /// Serves `backend` over WebSocket, on threads of its own, to clients that present `token`.
    ///
    /// Clients can connect as soon as this returns. Port 0 picks a free port.
    ///
    /// # Errors
    ///
    /// An empty token, a backend that is remote or unavailable, or an address that cannot be bound.
    pub fn start(backend: &Backend, address: SocketAddr, token: &str) -> Result<Self> {
        ensure!(!matches!(backend, Backend::Remote(_)), "only a local backend can be served, not {backend}");
        ensure!(*backend != Backend::Tile, "the tile backend cannot be served; pass --backend tile to `gnn train`");
        let authorizer = TokenAuthorizer::new(token).ok().context("the token must not be empty")?;
        let device = backend.device(None)?;
        let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        let address = listener.local_addr()?;
        let (gate, behind_gate) = Gate::new(authorizer).context("cannot listen on the loopback interface")?;
        let transport = WebSocketTransport::from_listener(behind_gate);
        let runtime = Builder::new_multi_thread().enable_all().build().context("cannot start the server's threads")?;
        listener.set_nonblocking(true)?;
        let _context = runtime.enter();
        runtime.spawn(gate.clone().serve(tokio::net::TcpListener::from_std(listener)?));

        let serving = match device.as_dispatch() {
            DispatchDevice::Flex(device) => spawn::<burn::backend::Flex>(&runtime, device, gate, transport),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated)]
            DispatchDevice::NdArray(device) => spawn::<burn::backend::NdArray>(&runtime, device, gate, transport),
            #[cfg(feature = "wgpu")]
            DispatchDevice::Cube(device) => spawn::<burn::backend::Cube>(&runtime, device, gate, transport),
            _ => bail!("{backend} cannot be served"),
        };
        Ok(Self { address, serving, runtime: Some(runtime) })
    }

    /// The `ws://` address that the server bound.
    pub fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    /// Blocks for as long as the server runs.
    pub(crate) fn wait(mut self) -> Result<()> {
        let runtime = self.runtime.as_ref().expect("only dropping takes the runtime");
        runtime.block_on(&mut self.serving)?.context("the server failed")
    }
}

fn spawn<B: BackendIr + ScatterBackend>(
    runtime: &Runtime,
    device: &B::Device,
    gate: Arc<Gate>,
    transport: WebSocketTransport,
) -> JoinHandle<Result<(), ServeError>> {
    let mut registry = CustomOpRegistry::<B>::new();
    burn_scatter::register_remote_ops(&mut registry);
    let server = BackendServer::<B>::new([device.clone()]);
    let authorizer = move |request: AuthorizationRequest<'_>| gate.authorize(request);
    runtime.spawn(server.with_authorizer(authorizer).with_custom_ops(registry).serve_async(transport))
}

impl Drop for Server {
    fn drop(&mut self) {
        // Merely dropping the runtime would wait without limit for a kernel that is running.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
        }
    }
}
