//! What the text of one cell means.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;

/// What R, pandas, spreadsheets and databases write for a missing value.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "nan", "null", "\\n", "?"];

pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing))
}

pub(super) fn truth(cell: &str) -> Option<bool> {
    [("false", false), ("true", true)].into_iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|it| it.1)
}

/// The same for texts that differ in case, width, spacing or a final full stop.
pub(super) fn category(cell: &str) -> String {
    let text: String = if cell.is_ascii() { cell.into() } else { cell.nfkc().collect() };
    text.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// What separates the categories in a cell that holds several.
pub(super) const SET_SEPARATOR: char = '|';

/// The categories of a cell such as `Action|Comedy`, once each.
pub(super) fn members(cell: &str) -> BTreeSet<String> {
    cell.split(SET_SEPARATOR).map(|part| category(part.trim())).filter(|part| !part.is_empty()).collect()
}
