//! Reads a table of shapes.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

pub struct Row<const W: usize, const N: usize> {
    pub line: u64,
    /// In lower case.
    pub words: [String; W],
    pub numbers: [usize; N],
}

/// These columns of words, and these of whole numbers. Any others are ignored.
pub fn read<const W: usize, const N: usize>(
    path: &Path,
    words: [&str; W],
    numbers: [&str; N],
) -> Result<Vec<Row<W, N>>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&encoding_rs::UTF_8.decode(&bytes).0, words, numbers).with_context(|| path.display().to_string())
}

pub fn parse<const W: usize, const N: usize>(
    text: &str,
    words: [&str; W],
    numbers: [&str; N],
) -> Result<Vec<Row<W, N>>> {
    let names = || words.into_iter().chain(numbers);
    let find = |record: &StringRecord, name: &str| record.iter().position(|field| field.eq_ignore_ascii_case(name));
    for delimiter in [b',', b';', b'\t', b'|'] {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let records = builder.from_reader(text.as_bytes()).into_records().collect::<Result<Vec<_>, _>>()?;
        let mut records =
            records.iter().filter(|record| !is_comment(record) && record.iter().any(|field| !field.is_empty()));
        let Some(header) = records.find(|record| names().all(|name| find(record, name).is_some())) else { continue };
        let count = |name: &str| header.iter().filter(|field| field.eq_ignore_ascii_case(name)).count();
        if let Some(name) = names().find(|name| count(name) > 1) {
            bail!("the header has the column {name} twice");
        }
        let places: Vec<_> = names().filter_map(|name| Some((name, find(header, name)?))).collect();
        let row = |record: &StringRecord| {
            let line = record.position().map_or(0, csv::Position::line);
            let is_aligned = record.iter().skip(header.len()).all(str::is_empty);
            ensure!(is_aligned, "line {line} has {} fields, and the header has {}", record.len(), header.len());
            parse_row(record, line, &places).with_context(|| format!("line {line}"))
        };
        return records.map(row).collect();
    }
    bail!("no header with the columns {}", names().collect::<Vec<_>>().join(","))
}

/// A spreadsheet's errors, such as #REF!, start with the same sign.
fn is_comment(record: &StringRecord) -> bool {
    record[0].strip_prefix('#').is_some_and(|rest| !rest.starts_with(|letter: char| letter.is_ascii_uppercase()))
}

fn parse_row<const W: usize, const N: usize>(
    record: &StringRecord,
    line: u64,
    places: &[(&str, usize)],
) -> Result<Row<W, N>> {
    let field = |place| record.get(place).unwrap_or_default();
    let words = std::array::from_fn(|at| field(places[at].1).to_lowercase());
    let mut numbers = [0; N];
    for (number, &(name, place)) in numbers.iter_mut().zip(&places[W..]) {
        let text = field(place);
        *number =
            whole_number(text).with_context(|| format!("{name} is `{text}`; write a whole number, in digits only"))?;
    }
    Ok(Row { line, words, numbers })
}

/// Data frames write 16.0 and spreadsheets 1.6E+01, but 16.000 may be sixteen thousand.
fn whole_number(text: &str) -> Option<usize> {
    match text.contains(['e', 'E']) {
        true => text.parse::<f64>().ok()?.to_string().parse().ok(),
        false => text.strip_suffix(".0").unwrap_or(text).parse().ok(),
    }
}
