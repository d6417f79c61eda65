//! From label texts to class numbers.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use crate::error::quoted;
use crate::table::folded;
use crate::text::TextFile;

/// What R, pandas, spreadsheets and databases write for a missing value.
const PLACEHOLDERS: [&str; 9] = ["na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "?"];

/// The names of the classes, in an order that does not depend on the rows', and each row's class.
pub(super) fn number(labels: &[String]) -> (Vec<String>, Vec<Option<u32>>) {
    let distinct: BTreeSet<_> = labels.iter().filter(|label| !label.is_empty()).collect();
    let mut names = Vec::from_iter(distinct);
    names.sort_by_key(|name| name.parse::<i64>().map_err(drop));
    let classes: HashMap<_, _> = names.iter().copied().zip(0..).collect();
    let labels = labels.iter().map(|label| classes.get(label).copied()).collect();
    (names.into_iter().cloned().collect(), labels)
}

/// Labels are any text, so those that look like mistakes are only pointed out.
pub(super) fn note_doubtful(names: &[String], file: &TextFile, notes: &mut Vec<String>) {
    if let Some(name) = names.iter().find(|name| PLACEHOLDERS.contains(&name.to_lowercase().as_str())) {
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
