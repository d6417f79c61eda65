//! Finds the header, and with it the delimiter.

use super::records::{Records, Row, Start};
use crate::Error;
use crate::text::{TextFile, composed};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Bounds the search, since a stray quote makes one attempt read the whole file.
const MAX_TITLE_LINES: usize = 50;

/// A column with a meaning, such as the ids.
#[derive(Clone, Copy)]
pub(crate) struct Role<'a> {
    /// The option that names the column, and the column's name without that option.
    pub option: &'static str,
    pub given: Option<&'a str>,
}

impl Role<'_> {
    pub fn name(&self) -> &str {
        self.given.unwrap_or(self.option)
    }
}

/// A column's name without what people vary: letter case, spaces and underscores.
pub(crate) fn folded(name: &str) -> String {
    composed(name).chars().filter(|&c| !c.is_whitespace() && c != '_').flat_map(char::to_lowercase).collect()
}

/// A spreadsheet saves a blank row as its delimiters.
pub(super) fn is_blank(line: &str) -> bool {
    line.trim().bytes().all(|byte| byte == b' ' || byte == b'"' || DELIMITERS.contains(&byte))
}

pub(super) fn find(file: &TextFile, required: &[Role]) -> Result<(Start, Row), Error> {
    let names = |row: &Row, role: &Role| row.cells().any(|cell| folded(cell) == folded(role.name()));
    let offsets = file.text.split_inclusive('\n').scan(0, |end, text| {
        *end += text.len();
        Some((*end - text.len(), text))
    });
    let lines = (1..).zip(offsets).filter(|(_, (_, text))| !is_blank(text));
    let mut widest: Option<Row> = None;
    // Each line is parsed afresh, so that a quote in a title cannot swallow the header.
    for (line, (byte, _)) in lines.take(MAX_TITLE_LINES + 1) {
        let parsed = DELIMITERS.into_iter().filter_map(|delimiter| {
            let start = Start { byte, line, delimiter };
            Some((start, Records::new(file, start).next()?.ok()?.without_trailing_blanks()))
        });
        let (fitting, others): (Vec<_>, Vec<_>) =
            parsed.partition(|(_, row)| required.iter().all(|role| names(row, role)));
        // The last maximum wins, and a single column is to count as comma-separated.
        if let Some(found) = fitting.into_iter().rev().max_by_key(|(_, row)| row.len()) {
            return Ok(found);
        }
        widest = others.into_iter().map(|(_, row)| row).chain(widest).max_by_key(Row::len);
    }
    let wanted = required.iter().map(|role| format!("`{}`", role.name())).collect::<Vec<_>>().join(" and ");
    let Some(header) = widest else {
        return Err(file.invalid(format!("it is empty, but needs a header that names {wanted}")));
    };
    let cause = format!(
        "found no header that names {wanted}, with commas, semicolons or tabs between columns. This line has {}",
        header.listed()
    );
    let missing: Vec<_> = required.iter().filter(|role| !names(&header, role)).map(|role| role.option).collect();
    Err(file.error(header.line, cause).or_set("Say which to use with", &missing))
}
