//! The remote and tile servers that the tests start in their own process.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, ensure};
use burn::tensor::Device;
use burn_scatter_tile::{MachineSpec, Report, TileServer};
use gnn::backend::Backend;
use gnn::serve::Server;

use crate::SERVERS;

/// The server listens on loopback only, and for as long as the tests run.
const TOKEN: &str = "burn-scatter-tests";

pub fn remote() -> Result<Device> {
    static REMOTES: [OnceLock<Result<(Server, Device)>>; SERVERS] = [const { OnceLock::new() }; SERVERS];
    let connect = || {
        let server = Server::start(&Backend::Flex, ([127, 0, 0, 1], 0).into(), TOKEN)?;
        let device = Backend::Remote(server.url()).device(Some(TOKEN))?;
        Ok((server, device))
    };
    let connected = REMOTES[own_server()].get_or_init(connect).as_ref();
    connected.map(|(_, device)| device.clone()).map_err(|error| anyhow!("{error:#}"))
}

/// Threads that share a device spin while they wait for it, so they spread over several.
fn own_server() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static SERVER: usize = THREADS.fetch_add(1, Ordering::Relaxed) % SERVERS);
    SERVER.with(|&server| server)
}

pub fn tiles() -> Result<&'static TileServer> {
    static MACHINES: [OnceLock<Result<TileServer>>; SERVERS] = [const { OnceLock::new() }; SERVERS];
    let started = MACHINES[own_server()].get_or_init(|| Ok(TileServer::start(MachineSpec::GC200)?));
    started.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// Fails if the host did anything for the tiles but those of Burn's own operations that have no tile program.
pub fn check_stayed_on_tiles(report: &Report) -> Result<()> {
    for name in report.operations.iter().filter(|operation| !operation.modelled).map(|operation| &operation.name) {
        ensure!(name.starts_with("burn::"), "{name} left the tiles");
    }
    Ok(())
}
