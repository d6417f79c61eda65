//! The backends under test.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, ensure};
use burn::tensor::Device;
use burn::tensor::wgpu::wgpu;
use burn_scatter::internal::{force_portable, portable_calls};
use burn_scatter_tile::{MachineSpec, Report, TileServer};
use gnn::backend::Backend;
use gnn::serve::Server;

/// The server listens on loopback only, and for as long as the tests run.
const TOKEN: &str = "burn-scatter-tests";

/// When set, the wgpu target has only the limits that WebGPU guarantees.
const WEBGPU_LIMITS: &str = "BURN_SCATTER_WEBGPU_LIMITS";

/// How many remote servers there can be.
pub const SERVERS: usize = 6;

/// A way to run the operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// burn-flex.
    Flex,
    /// burn-ndarray.
    Ndarray,
    /// burn-wgpu, under fusion.
    Wgpu,
    /// A Flex server in this process, reached over a WebSocket.
    Remote,
    /// The same server, treated as a device without kernels.
    Portable,
    /// A simulated GC200 in this process.
    Tile,
}

impl Target {
    /// The name on the command line.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The device, which is opened once. Only wgpu's can be missing.
    pub fn device(self) -> Result<Device> {
        static WGPU: OnceLock<Result<Device>> = OnceLock::new();
        static REMOTES: [OnceLock<Result<(Server, Device)>>; SERVERS] = [const { OnceLock::new() }; SERVERS];
        let connect = || {
            let server = Server::start(&Backend::Flex, ([127, 0, 0, 1], 0).into(), TOKEN)?;
            let device = Backend::Remote(server.url()).device(Some(TOKEN))?;
            Ok((server, device))
        };
        let device = match self {
            Self::Flex => return Backend::Flex.device(None),
            Self::Ndarray => return Backend::NdArray.device(None),
            Self::Tile => return Ok(tiles()?.device()),
            Self::Wgpu => WGPU.get_or_init(open_wgpu).as_ref(),
            Self::Remote | Self::Portable => {
                REMOTES[own_server()].get_or_init(connect).as_ref().map(|(_, device)| device)
            }
        };
        device.cloned().map_err(|error| anyhow!("{error:#}"))
    }

    /// Runs `test` on the device, and fails it if a backend with kernels took the portable path, or
    /// if work left the tiles that should not.
    pub fn run<T>(self, test: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
        let result = self.run_on(&self.device()?, test)?;
        self.tile_report()?.as_ref().map_or(Ok(()), check_stayed_on_tiles)?;
        Ok(result)
    }

    /// What this thread's tiles have done, if this target has tiles.
    pub fn tile_report(self) -> Result<Option<Report>> {
        (self == Self::Tile).then(|| Ok(tiles()?.report())).transpose()
    }

    /// The same, with a device that another thread opened.
    pub fn run_on<T>(self, device: &Device, test: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
        force_portable(self == Self::Portable);
        let _reset = ResetPortable;
        let before = portable_calls();
        let result = test(device)?;
        ensure!(self == Self::Portable || portable_calls() == before, "{} took the portable path", self.name());
        Ok(result)
    }
}

/// The thread's next test may choose its own devices, even after this one has panicked.
struct ResetPortable;

impl Drop for ResetPortable {
    fn drop(&mut self) {
        force_portable(false);
    }
}

fn open_wgpu() -> Result<Device> {
    match std::env::var_os(WEBGPU_LIMITS) {
        Some(_) => crate::gpu::limited(wgpu::Limits::default()),
        None => Backend::Wgpu.device(None),
    }
}

/// Threads that share a device spin while they wait for it, so they spread over several.
fn own_server() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static SERVER: usize = THREADS.fetch_add(1, Ordering::Relaxed) % SERVERS);
    SERVER.with(|&server| server)
}

fn tiles() -> Result<&'static TileServer> {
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
