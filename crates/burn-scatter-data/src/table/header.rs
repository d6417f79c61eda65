//! Finds the header, and with it the delimiter.

use super::records::{Records, Row};
use crate::Error;
use crate::error::quoted;
use crate::text::{TextFile, composed};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Bounds the search, since a stray quote makes one attempt read the whole file.
const MAX_TITLE_LINES: usize = 50;

/// Where a table begins, and how it is written.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub byte: usize,
    pub line: usize,
    pub delimiter: u8,
}

/// A column's name without what people vary: letter case, spaces and underscores.
pub(crate) fn folded(name: &str) -> String {
    composed(name).chars().filter(|&c| !c.is_whitespace() && c != '_').flat_map(char::to_lowercase).collect()
}

/// A spreadsheet saves a blank row as its delimiters.
pub(super) fn is_blank(line: &str) -> bool {
    line.trim().bytes().all(|byte| byte == b' ' || byte == b'"' || DELIMITERS.contains(&byte))
}

pub(super) fn find(file: &TextFile, required: &[&str]) -> Result<(Start, Row), Error> {
    let offsets = file.text.split_inclusive('\n').scan(0, |end, text| {
        *end += text.len();
        Some((*end - text.len(), text))
    });
    let lines = (1..).zip(offsets).filter(|(_, (_, text))| !is_blank(text));
    // Each line is parsed afresh, so that a quote in a title cannot swallow the header.
    for (line, (byte, _)) in lines.clone().take(MAX_TITLE_LINES + 1) {
        let candidates = DELIMITERS.into_iter().filter_map(|delimiter| {
            let start = Start { byte, line, delimiter };
            let row = Records::new(file, start).next()?.ok()?.without_trailing_blanks();
            required.iter().all(|name| row.cells().any(|cell| folded(cell) == *name)).then_some((start, row))
        });
        // The last maximum wins, and a single column is to count as comma-separated.
        if let Some(found) = candidates.rev().max_by_key(|(_, row)| row.len()) {
            return Ok(found);
        }
    }
    let names = required.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" and ");
    Err(match lines.clone().next() {
        Some((line, (_, text))) => file.error(
            line,
            format!(
                "found no header that names {names}, with commas, semicolons or tabs between columns. \
                 The file starts with {}",
                quoted(text.trim())
            ),
        ),
        None => file.invalid(format!("it is empty, but needs a header that names {names}")),
    })
}
