//! The flags that choose a backend, and the device that they open.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use burn::tensor::Device;
use clap::{Args, value_parser};

use crate::backend::Backend;

/// For `#[command(flatten)]` in every command that computes.
#[derive(Args, Clone)]
pub struct BackendFlags {
    /// flex, ndarray, wgpu, tile, or the ws://HOST:PORT of a `gnn serve`
    #[arg(long, default_value = "flex")]
    pub backend: Backend,
    /// The server's secret; other users can see a flag, so prefer the variable
    #[arg(long, env = "GNN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Give up on a server that takes longer than this over one epoch
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u64).range(1..))]
    timeout: u64,
    /// The machine of `--backend tile`: gc200, bow, gc2, or COUNTxKIB such as 4x64 [default: gc200]
    #[arg(long, value_name = "MACHINE")]
    tiles: Option<String>,
    /// Write where that machine's memory and cycles went to this .html or .json file, even if the run fails
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl BackendFlags {
    pub fn open(&self) -> Result<Session> {
        let asks_for_tiles = self.tiles.is_some() || self.report.is_some();
        ensure!(self.backend == Backend::Tile || !asks_for_tiles, "--tiles and --report need --backend tile");
        #[cfg(feature = "tile")]
        if self.backend == Backend::Tile {
            let tiles = crate::tile::Tiles::start(self.tiles.as_deref(), self.report.as_deref())?;
            return Ok(Session { device: tiles.device(), tiles: Some(tiles) });
        }
        Ok(Session {
            device: self.backend.device(self.token.as_deref())?,
            #[cfg(feature = "tile")]
            tiles: None,
        })
    }

    /// How long to wait for an epoch.
    pub fn patience(&self) -> Duration {
        match self.backend {
            Backend::Remote(_) => Duration::from_secs(self.timeout),
            _ => Duration::MAX,
        }
    }
}

/// An open backend. Its device works until [`finish`](Self::finish).
#[must_use = "a session must be finished"]
pub struct Session {
    device: Device,
    #[cfg(feature = "tile")]
    tiles: Option<crate::tile::Tiles>,
}

impl Session {
    /// The device, without autodiff.
    pub fn device(&self) -> Device {
        self.device.clone()
    }

    /// Closes the backend and passes on the `outcome` of the work on it, whether that succeeded or not.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        #[cfg(feature = "tile")]
        if let Some(tiles) = self.tiles {
            return tiles.finish(outcome);
        }
        outcome
    }
}
