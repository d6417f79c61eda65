//! Runs a command on a simulated machine of tiles, and writes its report.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use burn::tensor::Device;
use burn_scatter_tile::{Machine, MachineSpec, Report, TileServer};
use burn_scatter_train::Mark;
use burn_scatter_train::internal::Output;

use super::console::print;

type Render = fn(&Report) -> String;

/// A running machine, and where its report goes.
pub struct Tiles {
    server: Arc<TileServer>,
    only_plans: bool,
    report: Option<(Output, Render)>,
}

impl Tiles {
    /// Checks both flags first, so that no run is wasted on a mistyped one.
    pub fn start(machine: Option<&str>, report: Option<&Path>, only_plans: bool) -> Result<Self> {
        let spec = machine.map_or(Ok(MachineSpec::GC200), str::parse).context("--tiles")?;
        let report = report.map(|path| format_of(path).and_then(|render| Ok((Output::check(path)?, render))));
        let machine = if only_plans { Machine::new(spec).planning() } else { Machine::new(spec) };
        Ok(Self { report: report.transpose()?, server: Arc::new(TileServer::start(machine)?), only_plans })
    }

    pub fn marker(&self) -> impl Fn(Mark) + Send + use<> {
        let server = self.server.clone();
        move |mark| match mark {
            Mark::BeginStep => server.begin_step(),
            Mark::EndStep => server.end_step(),
        }
    }

    pub fn device(&self) -> Device {
        self.server.device()
    }

    /// An overflow takes the place of `outcome`, which could only repeat it in more words.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        let report = self.server.report();
        let written = self.report.map_or(Ok(()), |(file, render)| file.write(render(&report).as_bytes()));
        let outcome =
            outcome.and_then(|value| if self.only_plans { print(&report).map(|()| value) } else { Ok(value) });
        let outcome = match (&report.overflow, &report.advice) {
            (Some(overflow), Some(advice)) if self.only_plans => Err(anyhow!("{overflow}. To make it fit, {advice}")),
            (Some(overflow), Some(advice)) => {
                Err(anyhow!("{overflow}. To get further, {advice}; `gnn train --plan` looks at the whole step"))
            }
            (Some(overflow), None) => Err(anyhow!("{overflow}")),
            (None, _) => outcome,
        };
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
