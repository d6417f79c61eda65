//! Finds a row by its key.

use std::collections::HashMap;

use crate::Error;
use crate::csv::{CsvTable, Row};
use crate::error::listed;
use crate::tables::is_missing;
use crate::text::composed;

/// Most keys are whole numbers, which take no allocation.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Number(i64),
    Text(Box<str>),
}

/// The row of each key.
pub(super) struct Index {
    rows: HashMap<Key, u32>,
    /// The rows of the table.
    pub count: usize,
    /// The lines of those whose key is empty.
    pub empty: Vec<usize>,
}

/// Why some cells name no row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Miss {
    Empty,
    Unknown,
}

impl Key {
    /// `None` if any of the cells is empty.
    fn of(row: &Row, columns: &[usize]) -> Option<Self> {
        let cells = columns.iter().map(|&column| without_decimals(row.cell(column)));
        match columns {
            _ if columns.is_empty() || cells.clone().any(str::is_empty) => None,
            [_] if let Some(number) = cells.clone().find_map(whole) => Some(Self::Number(number)),
            _ => Some(Self::Text(Vec::from_iter(cells.map(composed)).join("\0").into())),
        }
    }
}

/// `007` and `+7` are texts.
fn whole(cell: &str) -> Option<i64> {
    cell.parse().ok().filter(|_| cell == "0" || !cell.trim_start_matches('-').starts_with(['0', '+']))
}

/// pandas writes 7 as 7.0 once a column has an empty cell.
fn without_decimals(cell: &str) -> &str {
    cell.strip_suffix(".0").or_else(|| cell.strip_suffix(",0")).filter(|it| whole(it).is_some()).unwrap_or(cell)
}

impl Index {
    /// Without `columns` it only counts the rows.
    pub fn new(table: &CsvTable, columns: &[usize]) -> Result<Self, Error> {
        let mut index = Self { rows: HashMap::new(), count: 0, empty: Vec::new() };
        for row in table.rows() {
            let row = row?;
            match Key::of(&row, columns).map(|key| index.rows.insert(key, index.count as u32)) {
                None => index.empty.extend((!columns.is_empty()).then_some(row.line)),
                Some(None) => {}
                Some(Some(first)) => {
                    let first = table.rows().flatten().nth(first as usize).map_or(0, |first| first.line);
                    let names = listed(columns.iter().map(|&column| table.name(column)), 12);
                    let cause = format!(
                        "repeated key: {} in {names} is also in {}",
                        shown(&row, columns),
                        table.file.line(first)
                    );
                    return Err(table.file.error(row.line, cause));
                }
            }
            index.count += 1;
        }
        Ok(index)
    }

    /// The row that these cells of another row name. `NA` may be a key, as it is of Namibia.
    pub fn find(&self, row: &Row, columns: &[usize]) -> Result<u32, Miss> {
        let is_empty = || columns.iter().any(|&column| is_missing(row.cell(column)));
        let found = Key::of(row, columns).and_then(|key| self.rows.get(&key));
        found.copied().ok_or_else(|| if is_empty() { Miss::Empty } else { Miss::Unknown })
    }
}

/// A key, for a message.
pub(super) fn shown(row: &Row, columns: &[usize]) -> String {
    listed(columns.iter().map(|&column| row.cell(column)), 12)
}
