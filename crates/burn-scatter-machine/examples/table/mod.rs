//! Reads a table of operations.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use burn_scatter_machine::Lookup;
use csv::{ReaderBuilder, StringRecord, Trim};

pub const OPERATIONS: [(&str, Lookup); 2] = [("gather", Lookup::Gather), ("scatter_add", Lookup::ScatterAdd)];

pub struct Row<const N: usize> {
    pub line: u64,
    pub operation: (&'static str, Lookup),
    pub numbers: [usize; N],
}

/// The column `op`, and these columns of whole numbers. Any others are ignored.
pub fn read<const N: usize>(path: &Path, columns: [&str; N]) -> Result<Vec<Row<N>>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&encoding_rs::UTF_8.decode(&bytes).0, columns).with_context(|| path.display().to_string())
}

pub fn parse<const N: usize>(text: &str, columns: [&str; N]) -> Result<Vec<Row<N>>> {
    let names = || ["op"].into_iter().chain(columns);
    let find = |record: &StringRecord, name: &str| record.iter().position(|field| field.eq_ignore_ascii_case(name));
    for delimiter in [b',', b';', b'\t', b'|'] {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All).comment(Some(b'#'));
        let records = builder.from_reader(text.as_bytes()).into_records().collect::<Result<Vec<_>, _>>()?;
        let mut records = records.iter().filter(|record| record.iter().any(|field| !field.is_empty()));
        let Some(header) = records.find(|record| names().all(|name| find(record, name).is_some())) else { continue };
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

fn parse_row<const N: usize>(record: &StringRecord, line: u64, places: &[(&str, usize)]) -> Result<Row<N>> {
    let field = |place| record.get(place).unwrap_or_default();
    let name = field(places[0].1);
    let operation = OPERATIONS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let operation = operation.with_context(|| format!("op is `{name}`, not gather or scatter_add"))?;
    let mut numbers = [0; N];
    for (number, &(name, place)) in numbers.iter_mut().zip(&places[1..]) {
        let text = field(place);
        *number =
            whole_number(text).with_context(|| format!("{name} is `{text}`; write a whole number, in digits only"))?;
    }
    Ok(Row { line, operation, numbers })
}

/// Data frames write 16.0 and spreadsheets 1.6E+01, but 16.000 may be sixteen thousand.
fn whole_number(text: &str) -> Option<usize> {
    match text.contains(['e', 'E']) {
        true => text.parse::<f64>().ok()?.to_string().parse().ok(),
        false => text.strip_suffix(".0").unwrap_or(text).parse().ok(),
    }
}
