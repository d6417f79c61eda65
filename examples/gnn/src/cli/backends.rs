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
    /// Write a report to this .html file
    ///
    /// After `gnn train`, the page shows the scores, how the columns were read, the training curves, and the confusion
    /// matrix or the errors.
    ///
    /// With --backend tile, the report also shows where the memory and the cycles went. It may then be a .json file,
    /// and is written even if the run fails. Commands other than `gnn train` write a report only with --backend tile.
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Where to compute: flex, ndarray, wgpu, tile or ws://HOST:PORT
    ///
    /// flex and ndarray use the CPU, wgpu uses a GPU, and tile simulates an IPU-like accelerator. ws://HOST:PORT is the
    /// address of a `gnn serve`. To train on several servers at once, separate their addresses with commas.
    ///
    /// Every backend but flex needs a cargo feature: ndarray, wgpu, tile or remote. If the feature is missing, the
    /// error gives the command that installs it.
    #[arg(long = "backend", value_name = "BACKEND", default_value = "flex", help_heading = "Backend")]
    #[arg(value_delimiter = ',', action = ArgAction::Set)]
    backends: Vec<Backend>,
    /// The secret token of the server
    ///
    /// Prefer the environment variable, because other users can see a flag in the process list.
    #[arg(long, env = "GNN_TOKEN", hide_env_values = true, help_heading = "Backend")]
    token: Option<String>,
    /// Give up on a server that takes longer than this for one step or batch
    #[arg(long, value_name = "SECONDS", default_value_t = 60, help_heading = "Backend")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    timeout: u64,
    /// The machine that --backend tile simulates: gc200, bow, gc2 or COUNTxKIB [default: gc200]
    ///
    /// COUNTxKIB is a number of tiles and the memory of each. For example, 4x64 is 4 tiles of 64 KiB.
    #[arg(long, value_name = "MACHINE", help_heading = "Backend")]
    tiles: Option<String>,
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
            ensure!(is_written, "without --backend tile, --report works only in `gnn train`, with an .html file");
        }
        Ok(())
    }

    /// Connects to the servers, if there are several.
    pub fn team(&self) -> Result<Option<Team>> {
        let (mut servers, mut addresses) = (Vec::new(), HashSet::new());
        for backend in self.backends.iter().filter(|_| self.has_team()) {
            let Backend::Remote(url) = backend else {
                bail!("several backends must all be ws://HOST:PORT addresses, but --backend lists {backend}")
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
