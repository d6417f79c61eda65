//! The command line.

mod labels;
mod links;
mod load;
pub(crate) mod output;
mod plot;
mod predict;
mod report;
mod rows;
mod serve;
mod source;
mod supervise;
mod table;
mod train;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::train::Interrupted;

/// What a shell reports after Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Trains graph neural networks with burn-scatter. With no arguments, on Zachary's karate club.
#[derive(Parser)]
#[command(name = "gnn", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model of nodes, graphs or links, and print its test scores
    Train(train::Options),
    /// Apply a saved model, and print its predictions as CSV
    Predict(predict::Options),
    /// Lend a backend to `gnn train --backend ws://HOST:PORT`
    Serve(serve::Options),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        None => train::run(train::Options::parse_from(["train"])),
        Some(Command::Train(options)) => train::run(options),
        Some(Command::Predict(options)) => predict::run(options),
        Some(Command::Serve(options)) => serve::run(&options),
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    if error.is::<Interrupted>() {
        note(error);
        return ExitCode::from(INTERRUPTED);
    }
    let message = match error.downcast_ref() {
        // The readers' options have the names of the flags.
        Some(burn_scatter_data::Error::Unsettled { error, remedy, options, .. }) => {
            format!("{error}. {remedy} --{}", options.join(" and --"))
        }
        _ => format!("{error:#}"),
    };
    // Burn's errors span several lines.
    note(format_args!("error: {}", message.lines().map(str::trim).collect::<Vec<_>>().join(" ")));
    ExitCode::FAILURE
}

/// Writes a line to standard output. `println!` would panic if that is closed.
pub(crate) fn print(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("cannot write to standard output")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
