//! The backends under test.

use std::sync::OnceLock;

use anyhow::{Result, anyhow, ensure};
use burn::tensor::Device;
use burn_scatter::internal::{force_portable, portable_calls};
use gnn::backend::Backend;
use gnn::serve::Server;

/// The server listens on loopback only, and for as long as the tests run.
const TOKEN: &str = "burn-scatter-tests";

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
}

impl Target {
    /// The name on the command line.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The device, which is opened once. Only wgpu's can be missing.
    pub fn device(self) -> Result<Device> {
        static WGPU: OnceLock<Result<Device>> = OnceLock::new();
        static REMOTE: OnceLock<Result<(Server, Device)>> = OnceLock::new();
        let connect = || {
            let server = Server::start(&Backend::Flex, ([127, 0, 0, 1], 0).into(), TOKEN)?;
            let device = Backend::Remote(server.url()).device(Some(TOKEN))?;
            Ok((server, device))
        };
        let device = match self {
            Self::Flex => return Backend::Flex.device(None),
            Self::Ndarray => return Backend::NdArray.device(None),
            Self::Wgpu => WGPU.get_or_init(|| Backend::Wgpu.device(None)).as_ref(),
            Self::Remote | Self::Portable => REMOTE.get_or_init(connect).as_ref().map(|(_, device)| device),
        };
        device.cloned().map_err(|error| anyhow!("{error:#}"))
    }

    /// Runs `test` on the device, and fails it if a backend with kernels took the portable path.
    pub fn run<T>(self, test: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
        let device = self.device()?;
        force_portable(self == Self::Portable);
        let before = portable_calls();
        let result = test(&device)?;
        ensure!(self == Self::Portable || portable_calls() == before, "{} took the portable path", self.name());
        Ok(result)
    }
}
