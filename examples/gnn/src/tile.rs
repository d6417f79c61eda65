//! Runs a command on a simulated machine of tiles, and writes its report.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail};
use burn::tensor::Device;
use burn_scatter_tile::{MachineSpec, Report, TileServer};

use crate::cli::output::Output;

type Render = fn(&Report) -> String;

/// A running machine, and where its report goes.
pub struct Tiles {
    server: TileServer,
    report: Option<(Output, Render)>,
}

impl Tiles {
    /// Checks both flags first, so that no run is wasted on a mistyped one.
    pub fn start(machine: Option<&str>, report: Option<&Path>) -> Result<Self> {
        let spec = machine.map_or(Ok(MachineSpec::GC200), str::parse).context("--tiles")?;
        let report = report.map(|path| format_of(path).and_then(|render| Ok((Output::check(path)?, render))));
        Ok(Self { report: report.transpose()?, server: TileServer::start(spec)? })
    }

    pub fn device(&self) -> Device {
        self.server.device()
    }

    /// An overflow takes the place of `outcome`, which could only repeat it in more words.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        let report = self.server.report();
        let written = self.report.map_or(Ok(()), |(file, render)| file.write(render(&report).as_bytes()));
        let outcome = report.overflow.map_or(outcome, |overflow| Err(anyhow!("{overflow}")));
        match (outcome, written) {
            (Err(error), Err(unwritten)) => bail!("{error:#}; also, {unwritten:#}"),
            (outcome, written) => written.and(outcome),
        }
    }
}

fn format_of(path: &Path) -> Result<Render> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("html" | "htm") => Ok(|report| report.to_html(&title())),
        Some("json") => Ok(Report::to_json),
        _ => bail!("--report needs a file that ends in .html or .json, not {}", path.display()),
    }
}

/// The command line, without the server's secret.
fn title() -> String {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let is_secret = |at: usize| arguments[at].starts_with("--token") || (at > 0 && arguments[at - 1] == "--token");
    (0..arguments.len()).filter(|&at| !is_secret(at)).fold("gnn".to_owned(), |title, at| title + " " + &arguments[at])
}

pub fn shared_device() -> Result<Device> {
    static SERVER: LazyLock<burn_scatter_tile::Result<TileServer>> =
        LazyLock::new(|| TileServer::start(MachineSpec::GC200));
    SERVER.as_ref().map(TileServer::device).map_err(|error| anyhow!("{error}"))
}
