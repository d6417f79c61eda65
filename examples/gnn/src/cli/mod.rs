//! The command line.

mod data;
pub(crate) mod output;
mod plot;
mod predict;
mod report;
mod serve;
mod source;
mod supervise;
mod train;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

/// Trains graph neural networks with burn-scatter. With no arguments, on Zachary's karate club.
#[derive(Parser)]
#[command(name = "gnn", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Train a classifier of nodes or of graphs, and print its test accuracy
    Train(train::Options),
    /// Apply a saved model, and print a CSV of id, label and confidence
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
    // Burn's errors span several lines.
    let message = format!("{error:#}");
    note(format_args!("error: {}", message.lines().map(str::trim).collect::<Vec<_>>().join(" ")));
    ExitCode::FAILURE
}

/// Writes a line to standard output. `println!` would panic if that is closed.
fn print(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("cannot write to standard output")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
