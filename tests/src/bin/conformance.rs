//! Runs case files on one backend.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use burn_scatter_tests::case::Case;
use burn_scatter_tests::{Outcome, Target, run_case};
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
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for file in &files {
        for case in Case::read_all(file)? {
            for dtype in &case.dtypes {
                let run = || backend.run(|device| run_case(&case, dtype, device));
                match catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(anyhow!("panicked"))) {
                    Ok(Outcome::Passed) => passed += 1,
                    Ok(Outcome::Skipped) => skipped += 1,
                    Err(error) => {
                        failed += 1;
                        println!("FAILED {} {} {dtype}: {error:#}", file.display(), case.name);
                    }
                }
            }
        }
    }
    if let Some(report) = backend.tile_report()? {
        for (place, modelled) in [("on the tiles", true), ("on the host, beside Burn's own operations", false)] {
            let there = report.operations.iter().filter(|operation| operation.modelled == modelled);
            let names: BTreeSet<_> =
                there.map(|operation| &*operation.name).filter(|name| !name.starts_with("burn::")).collect();
            println!("{place}: {}", Vec::from_iter(names).join(", "));
        }
    }
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
