//! Numbers with a decimal point or a decimal comma.

use super::{CsvTable, Row};
use crate::Error;
use crate::error::quoted;

/// Reads the numbers of one table. They count only once [`Numbers::finish`] has passed.
pub(crate) struct Numbers<'a> {
    table: &'a CsvTable<'a>,
    point: Evidence,
    comma: Evidence,
}

/// What the cells so far show about one mark.
#[derive(Default)]
struct Evidence {
    /// Some cell, such as `0.5`, can only have it as a decimal mark.
    is_decimal: bool,
    /// The complaint about the first cell, such as `1.234`, where it could set off thousands.
    doubt: Option<Error>,
}

impl<'a> Numbers<'a> {
    pub fn new(table: &'a CsvTable<'a>) -> Self {
        Self { table, point: Evidence::default(), comma: Evidence::default() }
    }

    /// A finite number.
    pub fn parse(&mut self, row: &Row, column: usize) -> Result<f32, Error> {
        let cell = row.cell(column);
        let table = self.table;
        let error = |cause: &str| table.cell_error(row, column, cause);
        let parsed = cell.parse::<f32>().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse());
        let value = match parsed {
            Ok(value) if value.is_finite() => value,
            Ok(_) => return Err(error("is not a finite 32-bit number")),
            Err(_) if cell.is_empty() => {
                let cause = format!("column {} is empty. Write a number, even if it is 0", quoted(table.name(column)));
                return Err(table.file.error(row.line, cause));
            }
            Err(_) if cell.contains(|c: char| c.is_ascii_digit()) => {
                return Err(error("is not a number. Write numbers without units or thousands separators"));
            }
            Err(_) => return Err(error("is not a number")),
        };
        if let Some((whole, fraction)) = cell.split_once(['.', ',']) {
            let evidence = if cell.contains('.') { &mut self.point } else { &mut self.comma };
            if !could_be_thousands(whole, fraction) {
                evidence.is_decimal = true;
            } else if evidence.doubt.is_none() {
                let (digits, mark) = (format!("{whole}{fraction}"), &cell[whole.len()..=whole.len()]);
                let advice =
                    format!("is ambiguous. Write {digits} for thousands, or {whole}{mark}{fraction}0 for a fraction");
                evidence.doubt = Some(error(&advice));
            }
        }
        Ok(value)
    }

    /// Refuses a cell such as `1.234` unless its mark is the table's decimal mark: the one that
    /// other cells show, or else the usual one beside the delimiter.
    pub fn finish(self) -> Result<(), Error> {
        let doubt = match (self.point.is_decimal, self.comma.is_decimal) {
            (true, true) => self.point.doubt.or(self.comma.doubt),
            (true, false) => self.comma.doubt,
            (false, true) => self.point.doubt,
            (false, false) if self.table.start.delimiter == b';' => self.point.doubt,
            (false, false) => self.comma.doubt,
        };
        doubt.map_or(Ok(()), Err)
    }
}

fn could_be_thousands(whole: &str, fraction: &str) -> bool {
    let whole = whole.trim_start_matches(['+', '-', '\u{2212}']);
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}
