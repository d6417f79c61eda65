//! The flags that choose a backend, and the device that they open.

use std::time::Duration;

use anyhow::Result;
use burn::tensor::Device;
use clap::{Args, value_parser};

use crate::backend::Backend;

/// For `#[command(flatten)]` in every command that computes.
#[derive(Args, Clone)]
pub struct BackendFlags {
    /// flex, ndarray, wgpu, or the ws://HOST:PORT of a `gnn serve`
    #[arg(long, default_value = "flex")]
    pub backend: Backend,
    /// The server's secret; other users can see a flag, so prefer the variable
    #[arg(long, env = "GNN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Give up on a server that takes longer than this over one epoch
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u64).range(1..))]
    timeout: u64,
}

impl BackendFlags {
    pub fn open(&self) -> Result<Session> {
        Ok(Session { device: self.backend.device(self.token.as_deref())? })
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
}

impl Session {
    /// The device, without autodiff.
    pub fn device(&self) -> Device {
        self.device.clone()
    }

    /// Closes the backend and passes on the `outcome` of the work on it, whether that succeeded or not.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        outcome
    }
}
