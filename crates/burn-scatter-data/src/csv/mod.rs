//! The syntax of CSV files as people save them: headers, rows, numbers and dates.

mod dates;
mod figures;
mod formulas;
mod header;
mod numbers;
mod records;
mod table;

pub(crate) use dates::{days, looks_like_date, starts_with_date_in_digits, timestamp};
pub(crate) use figures::{looks_like_number, precise, unit};
pub use formulas::defused;
pub(crate) use header::{Header, Role, folded};
pub(crate) use numbers::Numbers;
pub(crate) use records::Row;
pub(crate) use table::{CsvTable, Progress};
