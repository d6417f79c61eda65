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

/// Whether a cell is meant as a number, even if it is written as `$1,234.5` or `5%` and so is refused.
pub(crate) fn looks_like_number(cell: &str) -> bool {
    let is_decoration = |c: char| c.is_whitespace() || ".,'’%$€£¥₹()".contains(c);
    let bare = || cell.trim_start_matches(|c| is_decoration(c) || "+-\u{2212}".contains(c));
    cell.parse::<f32>().is_ok()
        || cell.replace(',', ".").replace('\u{2212}', "-").parse::<f32>().is_ok()
        || (!bare().is_empty() && bare().chars().all(|c| c.is_ascii_digit() || is_decoration(c)))
}

/// A number with all of its digits, if it is one.
pub(crate) fn precise(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

/// The unit of a quantity, such as `50 kg` or `USD 50.50`. Names such as `Room 12`, `Q3` and `1st` have none.
pub(crate) fn unit(cell: &str) -> Option<&str> {
    const CURRENCIES: &str = "USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK PLN CZK BRL MXN ZAR KRW RUB TRY HKD SGD \
                              US$ R$ C$ A$ Rs Rs. kr kr. Fr. zł";
    const UNITS: &str =
        "kg g mg t lb lbs oz km m cm mm mi ft in ml l h hr hrs min s sec ms kb mb gb tb kw kwh mph km/h °c °f m²";
    let (first, last) = (cell.find(|c: char| c.is_ascii_digit())?, cell.rfind(|c: char| c.is_ascii_digit())?);
    let (before, number, after) =
        (cell[..first].trim_end_matches([' ', '-', '+']), &cell[first..=last], &cell[last + 1..]);
    let is_among = |names: &str, name: &str| names.split_whitespace().any(|other| other.eq_ignore_ascii_case(name));
    let is_word = |text: &str| text.contains(char::is_alphabetic) && !text.contains(char::is_whitespace);
    match (before, after.trim_start()) {
        _ if !looks_like_number(number) => None,
        ("", unit) => (after.starts_with(char::is_whitespace) && is_word(unit)
            || is_among(UNITS, unit)
            || is_among(CURRENCIES, unit))
        .then_some(unit),
        (currency, "") => is_among(CURRENCIES, currency).then_some(currency),
        _ => None,
    }
}

fn could_be_thousands(whole: &str, fraction: &str) -> bool {
    let whole = whole.trim_start_matches(['+', '-', '\u{2212}']);
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}
