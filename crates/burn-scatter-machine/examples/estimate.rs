//! Prints a table of `op,inputs,features,outputs` with the cycles that each row should take on a Bow.

mod lookups;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use burn_scatter_machine::{MachineSpec, estimate};
use table::Row;

const COLUMNS: [&str; 3] = ["inputs", "features", "outputs"];

fn predicted(rows: Vec<Row<1, 3>>) -> Result<String> {
    let mut text = format!("op,{},cycles\n", COLUMNS.join(","));
    for Row { line, words: [name], numbers } in rows {
        let lookup = lookups::named(&name, line)?;
        let cycles = estimate(&MachineSpec::BOW, lookup, numbers).with_context(|| format!("line {line}"))?.cycles;
        let [inputs, features, outputs] = numbers;
        text += &format!("{name},{inputs},{features},{outputs},{}\n", cycles.total());
    }
    Ok(text)
}

fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [path] = &arguments[..] else { bail!("usage: estimate FILE.csv, with the columns op,{}", COLUMNS.join(",")) };
    let text = predicted(table::read(path, ["op"], COLUMNS)?).with_context(|| path.display().to_string())?;
    io::stdout().write_all(text.as_bytes()).context("cannot write to standard output")
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use burn_scatter_machine::Lookup;

    use super::*;

    fn output(text: &str) -> Result<String, String> {
        table::parse(text.as_bytes(), ["op"], COLUMNS).and_then(predicted).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn columns_are_found_by_name() {
        let cycles = estimate(&MachineSpec::BOW, Lookup::Gather, [10, 20, 30]).unwrap().cycles.total();
        for text in [
            "op,inputs,features,outputs,cycles\ngather,10,20,30,1\n",
            "\u{feff}outputs,features,inputs,op\r\n30,20,10,\"gather\"\r\n\r\n",
        ] {
            assert_eq!(output(text).unwrap(), format!("op,inputs,features,outputs,cycles\ngather,10,20,30,{cycles}\n"));
        }
    }

    #[test]
    fn bad_rows_are_named() {
        for (row, message) in [
            ("sort,1,2,3", "line 2: op is `sort`"),
            ("gather,1,2,3\n#REF!,1,2,3", "line 3: op is `#REF!`"),
            ("gather,1.000,2,3", "line 2: inputs is `1.000`"),
            ("gather,1,024,2,3", "found record with 5 fields"),
            ("gather,1,2", "(line: 2, byte: 27): found record with 3 fields"),
            ("gather,1,2,", "line 2: outputs is ``"),
            ("gather,1,2,\"3\ngather,1,2,3", "line 2: a quote is not closed"),
            ("gather,0,2,3", "at least 1"),
            ("scatter_add,1000000,1000,3", "bytes on a tile"),
        ] {
            let error = output(&format!("op,inputs,features,outputs\n{row}")).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
        assert!(output("op,inputs,features,outputs,inputs\n").unwrap_err().contains("the column inputs once"));
        assert!(output("op,inputs\n").unwrap_err().contains("the column features once"));
    }
}
