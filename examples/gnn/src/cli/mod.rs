//! The command line.

mod applying;
mod backends;
mod columns;
mod console;
mod explain;
mod found;
mod labels;
mod load;
mod memory;
mod outputs;
mod predict;
mod report;
mod schema;
mod serve;
mod source;
mod supervise;
mod table;
#[cfg(feature = "tile")]
mod tile;
mod train;

use std::process::ExitCode;

use burn_scatter_train::Interrupted;
use clap::{Parser, Subcommand};

use crate::backend::not_compiled_in;
use console::{note, with_flags};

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
    /// Train a model of nodes, graphs, links or rows of a database, and print its test scores
    Train(train::Options),
    /// Apply a saved model, and print its predictions as CSV or JSON Lines
    Predict(predict::Options),
    /// List the edges and columns that one prediction of a saved model rests on
    Explain(explain::Options),
    /// Print a description of an SQLite file or a folder of tables, to edit and pass to --database
    Schema(schema::Options),
    /// Lend a backend to `gnn train --backend ws://HOST:PORT`
    Serve(serve::Options),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        None => train::run(train::Options::parse_from(["train"])),
        Some(Command::Train(options)) => train::run(options),
        Some(Command::Predict(options)) => predict::run(options),
        Some(Command::Explain(options)) => explain::run(options),
        Some(Command::Schema(options)) => schema::run(options),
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
            format!("{error}. {remedy} --{}", options.join(" and --").replace('_', "-"))
        }
        Some(burn_scatter_data::Error::Feature { path, feature, .. }) => {
            not_compiled_in(format_args!("the reader of {}", path.display()), &[feature]).to_string()
        }
        Some(_) => format!("{error:#}"),
        None => with_flags(&format!("{error:#}")),
    };
    // Burn's errors span several lines.
    note(format_args!("error: {}", message.lines().map(str::trim).collect::<Vec<_>>().join(" ")));
    ExitCode::FAILURE
}
