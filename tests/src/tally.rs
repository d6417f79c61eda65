//! Runs case files, and counts how they end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use crate::Outcome;
use crate::case::Case;

/// Each case counts once for each of its dtypes.
#[derive(Default)]
pub struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    /// Calls `run` with each case and dtype, and prints each failure.
    pub fn of(files: &[PathBuf], run: impl Fn(&Case, &str) -> Result<Outcome>) -> Result<Self> {
        let mut tally = Self::default();
        for file in files {
            for case in Case::read_all(file)? {
                for dtype in &case.dtypes {
                    match catch_unwind(AssertUnwindSafe(|| run(&case, dtype))).unwrap_or(Err(anyhow!("panicked"))) {
                        Ok(Outcome::Passed) => tally.passed += 1,
                        Ok(Outcome::Skipped(_)) => tally.skipped += 1,
                        Err(error) => {
                            tally.failed += 1;
                            println!("FAILED {} {} {dtype}: {error:#}", file.display(), case.name);
                        }
                    }
                }
            }
        }
        Ok(tally)
    }

    /// Prints the counts.
    pub fn finish(self) -> ExitCode {
        println!("{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped);
        if self.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
