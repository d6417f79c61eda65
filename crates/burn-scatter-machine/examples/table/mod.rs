//! Reads a table of shapes from a CSV file whose first line names the columns.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

pub struct Row<const W: usize, const N: usize> {
    pub line: u64,
    pub words: [String; W],
    pub numbers: [usize; N],
}

/// These columns of words, and these of whole numbers. Any others are ignored.
pub fn read<const W: usize, const N: usize>(
    path: &Path,
    words: [&str; W],
    numbers: [&str; N],
) -> Result<Vec<Row<W, N>>> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(file, words, numbers).with_context(|| path.display().to_string())
}

pub fn parse<const W: usize, const N: usize>(
    text: impl Read,
    words: [&str; W],
    numbers: [&str; N],
) -> Result<Vec<Row<W, N>>> {
    let mut reader = csv::Reader::from_reader(text);
    let (header, mut places) = (reader.headers()?, Vec::new());
    for name in words.into_iter().chain(numbers) {
        match Vec::from_iter((0..header.len()).filter(|&place| &header[place] == name))[..] {
            [place] => places.push(place),
            _ => bail!("the first line must name the column {name} once, with commas between the columns"),
        }
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        // In a column that is ignored, such a quote would swallow the rows after it without an error.
        ensure!(!record.as_slice().contains(['\n', '\r']), "line {line}: a quote is not closed");
        let mut row = Row { line, words: std::array::from_fn(|at| record[places[at]].to_owned()), numbers: [0; N] };
        for (at, name) in numbers.into_iter().enumerate() {
            let text = &record[places[W + at]];
            let complaint = || format!("line {line}: {name} is `{text}`; write a whole number, in digits only");
            row.numbers[at] = text.parse().ok().with_context(complaint)?;
        }
        rows.push(row);
    }
    Ok(rows)
}
