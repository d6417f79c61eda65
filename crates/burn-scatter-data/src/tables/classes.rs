//! Classes that look like mistakes.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::cells::is_missing;
use crate::csv::folded;
use crate::error::quoted;
use crate::text::TextFile;

/// Labels are any text, so those that look like mistakes are only pointed out.
pub(super) fn note_doubtful(names: &[String], file: &TextFile, notes: &mut Vec<String>) {
    if let Some(name) = names.iter().find(|name| is_missing(name) || ["none", "-"].contains(&&*name.to_lowercase())) {
        notes.push(file.note(format_args!("{} is a class. Only an empty label means unlabelled", quoted(name))));
    }
    let mut seen = HashMap::new();
    if let Some((first, second)) = names.iter().find_map(|name| Some((seen.insert(likeness(name), name)?, name))) {
        notes.push(file.note(format_args!("{} and {} are different classes", quoted(first), quoted(second))));
    }
}

/// The same for `1` and `1.0`, and for texts that differ in case, width, spacing or a final full stop.
fn likeness(name: &str) -> String {
    match name.parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => folded(&name.trim_end_matches('.').nfkc().collect::<String>()),
    }
}
