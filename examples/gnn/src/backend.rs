//! The backends that a model can train on.

use std::fmt;
use std::str::FromStr;
#[cfg(any(feature = "tile", feature = "wgpu"))]
use std::sync::LazyLock;

use anyhow::{Error, Result, anyhow, bail};
use burn::tensor::Device;

/// This package's cargo features, and whether this build has them.
const FEATURES: [(&str, bool); 6] = [
    ("ndarray", cfg!(feature = "ndarray")),
    ("wgpu", cfg!(feature = "wgpu")),
    ("remote", cfg!(feature = "remote")),
    ("tile", cfg!(feature = "tile")),
    ("parquet", cfg!(feature = "parquet")),
    ("sqlite", cfg!(feature = "sqlite")),
];

/// Where tensors live. It is written `flex`, `ndarray`, `wgpu`, `tile` or `ws://HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    /// burn-flex, on the CPU.
    Flex,
    /// burn-ndarray, on the CPU. It needs the feature `ndarray`.
    NdArray,
    /// The default wgpu adapter. It needs the feature `wgpu`.
    Wgpu,
    /// A simulated machine of tiles. It needs the feature `tile`.
    Tile,
    /// The `gnn serve` at this `ws://` address. It needs the feature `remote`.
    Remote(String),
}

impl Backend {
    /// The backend's device, without autodiff. Only a remote backend uses `token`. The tile backend
    /// simulates one GC200, which is shared by the whole process.
    ///
    /// # Errors
    ///
    /// A backend that is not compiled in, no wgpu adapter, or a server that is out of reach or
    /// refuses the token.
    #[cfg_attr(not(feature = "remote"), expect(unused_variables))]
    pub fn device(&self, token: Option<&str>) -> Result<Device> {
        match self {
            Self::Flex => Ok(Device::flex()),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated)]
            Self::NdArray => Ok(Device::ndarray()),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => wgpu_device(),
            #[cfg(feature = "remote")]
            Self::Remote(url) => match host_and_port(url) {
                Some(address) => crate::connect::connect(url, address.into(), token),
                None => bail!("{url} is not of the form ws://HOST:PORT"),
            },
            #[cfg(feature = "tile")]
            Self::Tile => tile_device(),
            #[allow(unreachable_patterns)]
            _ => Err(not_compiled_in(format_args!("the backend {self}"), self.feature().as_slice())),
        }
    }

    /// The cargo feature that this backend needs.
    pub(crate) fn feature(&self) -> Option<&'static str> {
        match self {
            Self::Flex => None,
            Self::NdArray => Some("ndarray"),
            Self::Wgpu => Some("wgpu"),
            Self::Tile => Some("tile"),
            Self::Remote(_) => Some("remote"),
        }
    }
}

/// Names the command that adds the `needed` features to those of this build.
pub(crate) fn not_compiled_in(subject: impl fmt::Display, needed: &[&str]) -> Error {
    let features: Vec<_> =
        FEATURES.into_iter().filter(|(name, on)| *on || needed.contains(name)).map(|(name, _)| name).collect();
    let command = format!("cargo install --locked --path examples/gnn --features {}", features.join(","));
    anyhow!("{subject} is not compiled in. To add it, run `{command}` in the repository")
}

/// Unlike `Device::wgpu`, this reports a missing adapter instead of panicking at first use.
#[cfg(feature = "wgpu")]
fn wgpu_device() -> Result<Device> {
    use burn::tensor::DeviceKind;
    use burn::tensor::wgpu::WgpuInitError;

    // An adapter can be initialised only once in a process.
    static DEVICE: LazyLock<Result<Device, String>> = LazyLock::new(|| match Device::wgpu_options().init() {
        Err(WgpuInitError::Registration { .. }) => Ok(Device::wgpu(DeviceKind::DefaultDevice)),
        outcome => outcome.map_err(|cause| cause.to_string()),
    });
    DEVICE
        .clone()
        .map_err(|cause| anyhow!("no usable GPU adapter; install a driver or choose another backend ({cause})"))
}

#[cfg(feature = "tile")]
fn tile_device() -> Result<Device> {
    use burn_scatter_tile::{MachineSpec, TileServer};

    static SERVER: LazyLock<burn_scatter_tile::Result<TileServer>> =
        LazyLock::new(|| TileServer::start(MachineSpec::GC200));
    SERVER.as_ref().map(TileServer::device).map_err(|error| anyhow!("{error}"))
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "flex" => Ok(Self::Flex),
            "ndarray" => Ok(Self::NdArray),
            "wgpu" => Ok(Self::Wgpu),
            "tile" => Ok(Self::Tile),
            _ if host_and_port(text).is_some() => Ok(Self::Remote(text.to_owned())),
            _ => bail!("expected flex, ndarray, wgpu, tile or ws://HOST:PORT"),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Flex => "flex",
            Self::NdArray => "ndarray",
            Self::Wgpu => "wgpu",
            Self::Tile => "tile",
            Self::Remote(url) => url,
        })
    }
}

/// The `HOST:PORT` of a well-formed `ws://HOST:PORT`.
pub(crate) fn host_and_port(url: &str) -> Option<&str> {
    let address = url.strip_prefix("ws://")?.trim_end_matches('/');
    let (host, port) = address.rsplit_once(':')?;
    (!host.is_empty() && !host.contains(['/', '?', '#', '@', ' ']) && port.parse::<u16>().is_ok()).then_some(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_survive_parsing() {
        for name in ["flex", "ndarray", "wgpu", "tile", "ws://localhost:80", "ws://[::1]:80/"] {
            assert_eq!(name.parse::<Backend>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        for name in ["", "cuda", "ws://", "ws://host", "ws://:80", "ws://host:65536", "wss://host:80", "ws://a/b:80"] {
            assert!(name.parse::<Backend>().is_err(), "{name}");
        }
    }

    #[test]
    fn the_build_command_has_every_needed_feature() {
        let message = not_compiled_in("it", &["remote", "wgpu"]).to_string();
        assert!(
            message.contains("`cargo install --locked --path examples/gnn --features ")
                && message.contains("wgpu,remote")
        );
    }
}
