//! Runs case files on one backend.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use burn_scatter_tests::{Tally, Target, Variants, run_case};
use clap::Parser;

/// Runs conformance cases, and counts each case once for each of its dtypes.
#[derive(Parser)]
struct Arguments {
    #[arg(long, value_enum, default_value = "flex")]
    backend: Target,
    /// Case files, in JSON Lines.
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let Arguments { backend, files } = Arguments::parse();
    backend.device()?;
    let tally = Tally::of(&files, |case, dtype| backend.run(|device| run_case(case, dtype, Variants::All, device)))?;
    if let Some(report) = backend.tile_report()? {
        let names = report.operations.iter().map(|operation| &*operation.name);
        let names: BTreeSet<_> = names.filter(|name| !name.starts_with("burn::")).collect();
        println!("on the tiles: {}", Vec::from_iter(names).join(", "));
    }
    Ok(tally.finish())
}
