//! Runs a command on a simulated machine of tiles, and writes its report.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use burn::tensor::Device;
use burn_scatter_tile::{Machine, MachineSpec, Report, TileServer};
use burn_scatter_train::Mark;
use burn_scatter_train::internal::Output;

use super::console::print;
use super::outputs::is_page;
use super::report::title;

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

    /// Returns `outcome`, and the sections for a page if a report was asked for. An overflow replaces `outcome`, which
    /// could only repeat it in more words.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<(T, Option<String>)> {
        let report = self.server.report();
        let sections = self.report.as_ref().map(|_| report.to_html_sections());
        let written = self.report.map_or(Ok(()), |(file, render)| file.write(render(&report).as_bytes()));
        let outcome =
            outcome.and_then(|value| if self.only_plans { print(&report).map(|()| value) } else { Ok(value) });
        let advice = report.advice.as_ref().map(|advice| match advice.tiles {
            Some(tiles) => format!("{advice} (--tiles {tiles}x{})", report.machine.tile_bytes() / 1024),
            None => advice.to_string(),
        });
        let outcome = match (&report.overflow, advice) {
            (Some(overflow), Some(advice)) if self.only_plans => Err(anyhow!("{overflow}. To make it fit, {advice}")),
            (Some(overflow), Some(advice)) => Err(anyhow!(
                "{overflow}. To get further, {advice}. --plan checks a whole training step, but not validation"
            )),
            (Some(overflow), None) => Err(anyhow!("{overflow}")),
            (None, _) => outcome,
        };
        match (outcome, written) {
            (Err(error), Err(unwritten)) => bail!("{error:#}; also, {unwritten:#}"),
            (outcome, written) => written.and(outcome).map(|value| (value, sections)),
        }
    }
}

fn format_of(path: &Path) -> Result<Render> {
    match path.extension() {
        _ if is_page(path) => Ok(|report| report.to_html(&title())),
        Some(extension) if extension.eq_ignore_ascii_case("json") => Ok(Report::to_json),
        _ => bail!("--report needs a file that ends in .html or .json, not {}", path.display()),
    }
}
