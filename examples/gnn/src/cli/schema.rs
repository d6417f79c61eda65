//! `gnn schema`.

use std::path::PathBuf;

use anyhow::Result;
use burn_scatter_data::{TableFormat, suggest_description};
use clap::{ArgGroup, Args};

use super::console::print;

#[derive(Args)]
#[command(group(ArgGroup::new("tables").required(true)))]
pub struct Options {
    /// An SQLite file, or a folder of CSV and Parquet files
    #[arg(value_name = "PATH", group = "tables")]
    path: Option<PathBuf>,
    /// Another way to give PATH, with the flag that `gnn train` uses
    #[arg(long, value_name = "PATH", group = "tables")]
    database: Option<PathBuf>,
    /// The text encoding of all CSV files, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
}

pub fn run(options: Options) -> Result<()> {
    let mut format = TableFormat::default();
    format.encoding = options.encoding;
    print(suggest_description(&options.path.or(options.database).unwrap_or_default(), &format)?)
}
