//! A table on standard output.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use burn_scatter_data::defused;
use serde_json::Value;

use super::console::note;

#[derive(Clone)]
pub enum Cell {
    Text(String),
    /// As it is written, which is also JSON.
    Number(String),
}

impl Cell {
    /// With the digits that a network computes, and with an exponent if it is very small or large.
    pub fn number(value: f64) -> Self {
        Self::Number(format!("{:?}", value as f32))
    }
}

/// Prints CSV that is safe to open in a spreadsheet, or JSON Lines with every text as it is.
pub fn print(header: Vec<String>, rows: impl Iterator<Item = Vec<Cell>>, as_json: bool) -> Result<()> {
    match if as_json { json_lines(&header, rows) } else { csv(header, rows) } {
        // A reader such as `head` has all the rows that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn csv(header: Vec<String>, rows: impl Iterator<Item = Vec<Cell>>) -> io::Result<()> {
    let (mut table, mut changed, mut first) = (csv::Writer::from_writer(io::stdout().lock()), 0usize, None);
    let mut written = |cell| match cell {
        Cell::Number(number) => number,
        Cell::Text(text) => {
            let safe = defused(&text);
            changed += usize::from(safe != text);
            first = first.take().or((safe != text).then_some(text));
            safe
        }
    };
    for row in [header.into_iter().map(Cell::Text).collect()].into_iter().chain(rows) {
        table.write_record(row.into_iter().map(&mut written)).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })?;
    }
    table.flush()?;
    if let Some(text) = first {
        note(format_args!(
            "note: {changed} cells such as {text:?} got an apostrophe, so that spreadsheets do not run them as \
             formulas. --pairs reads such ids back, and --json prints them unchanged"
        ));
    }
    Ok(())
}

fn json_lines(header: &[String], rows: impl Iterator<Item = Vec<Cell>>) -> io::Result<()> {
    let (mut out, keys) =
        (BufWriter::new(io::stdout().lock()), Vec::from_iter(header.iter().map(|name| Value::from(&**name))));
    for row in rows {
        let member = |(key, cell): (&Value, Cell)| match cell {
            Cell::Text(text) => format!("{key}:{}", Value::from(text)),
            Cell::Number(number) => format!("{key}:{number}"),
        };
        writeln!(out, "{{{}}}", Vec::from_iter(keys.iter().zip(row).map(member)).join(","))?;
    }
    out.flush()
}
