//! Runs case files on a GPU.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use burn_scatter_tests::gpu::Api;
use burn_scatter_tests::{Tally, Variants, run_case};
use clap::Parser;

/// Runs conformance cases, and counts each case once for each of its dtypes. Without files it only opens the device.
#[derive(Parser)]
struct Arguments {
    #[arg(long, value_enum)]
    backend: Api,
    /// Case files, in JSON Lines.
    files: Vec<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let Arguments { backend, files } = Arguments::parse();
    let device = backend.device()?;
    println!("{}", backend.describe()?);
    if files.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    Ok(Tally::of(&files, |case, dtype| run_case(case, dtype, Variants::All, &device))?.finish())
}
