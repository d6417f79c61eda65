//! The flags that choose a backend, and the device that they open.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_train::{Mark, Team};
use clap::{ArgAction, Args, value_parser};

use super::outputs::is_page;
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
    /// Write the scores, curves and mistakes of training to this .html file. With `--backend tile`, it or a .json file also
    /// tells where the memory and the cycles went, even if the run fails
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Whether that machine computes nothing.
    #[arg(skip)]
    pub only_plans: bool,
    /// Whether the command can write a page without that machine.
    #[arg(skip)]
    pub has_page: bool,
}

impl BackendFlags {
    /// That which holds the model. Beside several servers, that is this process.
    pub fn backend(&self) -> Backend {
        if let [only] = &self.backends[..] { only.clone() } else { Backend::Flex }
    }

    pub fn has_team(&self) -> bool {
        self.backends.len() > 1
    }

    /// Whether a step takes this process's memory.
    pub fn is_on_host(&self) -> bool {
        !self.has_team()
            && !self.only_plans
            && matches!(self.backend(), Backend::Flex | Backend::NdArray | Backend::Tile)
    }

    /// Refuses what only the tiles can do, on any other backend.
    pub fn check(&self) -> Result<()> {
        if self.backend() != Backend::Tile {
            ensure!(self.tiles.is_none() && !self.only_plans, "--plan and --tiles need --backend tile");
            let is_written = self.report.as_deref().is_none_or(|path| self.has_page && is_page(path));
            ensure!(is_written, "--report needs `gnn train` and a file that ends in .html, or --backend tile");
        }
        Ok(())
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
    /// must be called on the thread that takes the step. The tiles also return their sections of a page.
    pub fn open<T>(
        &self,
        work: impl FnOnce(Device, Box<dyn Fn(Mark) + Send>) -> Result<T>,
    ) -> Result<(T, Option<String>)> {
        #[cfg(feature = "tile")]
        if self.backend() == Backend::Tile {
            let tiles = super::tile::Tiles::start(self.tiles.as_deref(), self.report.as_deref(), self.only_plans)?;
            let outcome = work(tiles.device(), Box::new(tiles.marker()));
            return tiles.finish(outcome);
        }
        work(self.backend().device(self.token.as_deref())?, Box::new(drop)).map(|value| (value, None))
    }

    /// How long to wait for a step.
    pub fn patience(&self) -> Duration {
        match self.backend() {
            Backend::Remote(_) => Duration::from_secs(self.timeout),
            _ => Duration::MAX,
        }
    }
}
