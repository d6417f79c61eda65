//! The flags that choose a backend, and the device that they open.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_train::{Mark, Team};
use clap::{ArgAction, Args, value_parser};

use crate::backend::{Backend, host_and_port};

/// For `#[command(flatten)]` in every command that computes.
#[derive(Args, Clone)]
pub struct BackendFlags {
    /// flex, ndarray, wgpu, tile, or the ws://HOST:PORT of a `gnn serve`; to train, also several of those with commas
    #[arg(long = "backend", value_name = "BACKEND", default_value = "flex", value_delimiter = ',', action = ArgAction::Set)]
    backends: Vec<Backend>,
    /// The server's secret; other users can see a flag, so prefer the variable
    #[arg(long, env = "GNN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Give up on a server that takes longer than this over one step
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u64).range(1..))]
    timeout: u64,
    /// The machine of `--backend tile`: gc200, bow, gc2, or COUNTxKIB such as 4x64 [default: gc200]
    #[arg(long, value_name = "MACHINE")]
    tiles: Option<String>,
    /// Write where that machine's memory and cycles went to this .html or .json file, even if the run fails
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Whether that machine computes nothing.
    #[arg(skip)]
    pub only_plans: bool,
}

impl BackendFlags {
    /// That which holds the model. Beside several servers, that is this process.
    pub fn backend(&self) -> Backend {
        if let [only] = &self.backends[..] { only.clone() } else { Backend::Flex }
    }

    pub fn has_team(&self) -> bool {
        self.backends.len() > 1
    }

    /// Connects to the servers, if there are several.
    pub fn team(&self) -> Result<Option<Team>> {
        let (mut servers, mut addresses) = (Vec::new(), HashSet::new());
        for backend in self.backends.iter().filter(|_| self.has_team()) {
            let Backend::Remote(url) = backend else {
                bail!("several backends must all be ws://HOST:PORT, and {backend} is not")
            };
            ensure!(addresses.insert(host_and_port(url)), "--backend names {url} twice");
            servers.push((url.clone(), backend.device(self.token.as_deref())?));
        }
        Ok(self.has_team().then(|| Team::new(servers, Duration::from_secs(self.timeout))))
    }

    /// Opens the backend, does the `work` on its device, and closes it. The work is also given what marks a step, which
    /// must be called on the thread that takes the step.
    pub fn open<T>(&self, work: impl FnOnce(Device, Box<dyn Fn(Mark) + Send>) -> Result<T>) -> Result<T> {
        let asks_for_tiles = self.tiles.is_some() || self.report.is_some() || self.only_plans;
        ensure!(self.backend() == Backend::Tile || !asks_for_tiles, "--plan, --tiles and --report need --backend tile");
        #[cfg(feature = "tile")]
        if self.backend() == Backend::Tile {
            let tiles = super::tile::Tiles::start(self.tiles.as_deref(), self.report.as_deref(), self.only_plans)?;
            let outcome = work(tiles.device(), Box::new(tiles.marker()));
            return tiles.finish(outcome);
        }
        work(self.backend().device(self.token.as_deref())?, Box::new(drop))
    }

    /// How long to wait for a step.
    pub fn patience(&self) -> Duration {
        match self.backend() {
            Backend::Remote(_) => Duration::from_secs(self.timeout),
            _ => Duration::MAX,
        }
    }
}
