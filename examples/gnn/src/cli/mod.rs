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

/// Train graph neural networks on your data, and predict with them
///
/// With no arguments, gnn trains on Zachary's karate club, a small built-in graph. Run `gnn COMMAND -h` for a summary
/// of a command's flags, or `gnn COMMAND --help` for the details.
#[derive(Parser)]
#[command(name = "gnn", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model and print its test scores
    ///
    /// The model predicts a class or a number for each node, edge, graph or row of a database, or it predicts links.
    ///
    /// Standard output gets one line for each run or fold, then the scores of simple baselines, and the summary as its
    /// last line. Standard error shows how each column was read, notes and warnings, and progress bars if it is a
    /// terminal.
    Train(train::Options),
    /// Apply a saved model to data, and print its predictions as CSV or JSON Lines
    ///
    /// The data needs no labels. Feature columns are matched by name. The model remembers the flags that its tables
    /// were read with, so give those again only to change them. The backend may differ from the one that trained the
    /// model.
    Predict(predict::Options),
    /// List the edges and columns that one prediction of a saved model depends on
    ///
    /// Give the same model and data as for `gnn predict`. In the output, "importance" is near 1 for an edge or column
    /// that the prediction needs, and "without" is the prediction with only that one masked out.
    Explain(explain::Options),
    /// Print a description of a database, to edit and pass to --database
    ///
    /// For example: gnn schema shop.sqlite > shop.toml
    ///
    /// The description is TOML. It suggests a time column for each table, and lists the other date columns as comments.
    /// For a folder, keys and references are guessed from the names of the columns, such as customer_id for a table
    /// named customers. docs/databases.md describes the format.
    Schema(schema::Options),
    /// Compute for other `gnn` processes, which connect with --backend ws://HOST:PORT
    ///
    /// The server prints its address and runs until it is stopped. The server and its clients need the cargo feature
    /// remote and the same token. docs/serving.md describes what a server exposes.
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
