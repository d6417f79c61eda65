//! The backends under test.

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter::internal::{force_portable, portable_calls};

use crate::gpu::Api;

/// A way to run the operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// burn-flex.
    Flex,
    /// burn-ndarray.
    Ndarray,
    /// The GPU that [`Api::chosen`] names, by default through burn-wgpu, under fusion.
    Wgpu,
    /// A Flex server in this process, reached over a WebSocket.
    Remote,
    /// The same server, treated as a device without kernels.
    Portable,
    /// A simulated GC200 in this process.
    Tile,
}

impl Target {
    /// Those that this build has.
    pub const BUILT: &[Self] = match cfg!(feature = "targets") {
        true => &[Self::Flex, Self::Ndarray, Self::Wgpu, Self::Remote, Self::Portable, Self::Tile],
        false => &[Self::Flex, Self::Wgpu],
    };

    /// The name on the command line.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The device, which is opened once. Only wgpu's can be missing.
    pub fn device(self) -> Result<Device> {
        match self {
            Self::Flex => Ok(Device::flex()),
            Self::Wgpu => Api::chosen().device(),
            #[cfg(feature = "targets")]
            Self::Ndarray => gnn::backend::Backend::NdArray.device(None),
            #[cfg(feature = "targets")]
            Self::Remote | Self::Portable => crate::servers::remote(),
            #[cfg(feature = "targets")]
            Self::Tile => Ok(crate::servers::tiles()?.device()),
            #[allow(unreachable_patterns)]
            _ => anyhow::bail!("{} needs the feature `targets`", self.name()),
        }
    }

    /// Runs `test` on the device, and fails it if a backend with kernels took the portable path, or
    /// if work left the tiles that should not.
    pub fn run<T>(self, test: impl FnOnce(&Device) -> Result<T>) -> Result<T> {
        let result = self.run_on(&self.device()?, test)?;
        #[cfg(feature = "targets")]
        self.tile_report()?.as_ref().map_or(Ok(()), crate::check_stayed_on_tiles)?;
        Ok(result)
    }

    /// What this thread's tiles have done, if this target has tiles.
    #[cfg(feature = "targets")]
    pub fn tile_report(self) -> Result<Option<burn_scatter_tile::Report>> {
        (self == Self::Tile).then(|| Ok(crate::servers::tiles()?.report())).transpose()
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
