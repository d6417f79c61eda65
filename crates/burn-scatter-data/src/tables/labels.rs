//! A column of labels.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::cells::is_missing;
use crate::csv::{Numbers, Row, folded};
use crate::error::quoted;
use crate::text::{TextFile, composed};
use crate::{Error, LabelKind, Labels};

/// Collects the label of each row.
pub(super) struct LabelColumn {
    /// Without them, no labels are read.
    wanted: Option<(LabelKind, usize)>,
    texts: Vec<String>,
    values: Vec<Option<f32>>,
}

impl LabelColumn {
    pub fn new(kind: Option<LabelKind>, column: Option<usize>) -> Self {
        Self { wanted: kind.zip(column), texts: Vec::new(), values: Vec::new() }
    }

    pub fn push(&mut self, row: &Row, numbers: &mut Numbers) -> Result<(), Error> {
        match self.wanted {
            None => {}
            Some((LabelKind::Classes, column)) => self.texts.push(composed(row.cell(column)).into()),
            Some((LabelKind::Numbers, column)) => {
                self.values.push((!is_missing(row.cell(column))).then(|| numbers.parse(row, column)).transpose()?)
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Labels {
        match self.wanted {
            None => Labels::None,
            Some((LabelKind::Classes, _)) => Labels::of_texts(&self.texts),
            Some((LabelKind::Numbers, _)) => Labels::Numbers(self.values),
        }
    }
}

/// Refuses labels that give nothing to train on.
pub(super) fn check(labels: &Labels, file: &TextFile, notes: &mut Vec<String>) -> Result<(), Error> {
    if labels.strata().iter().all(Option::is_none) {
        return Err(file.invalid("every label is empty, so there is nothing to train on"));
    }
    note_doubtful(labels.class_names(), file, notes);
    Ok(())
}

/// Labels are any text, so those that look like mistakes are only pointed out.
fn note_doubtful(names: &[String], file: &TextFile, notes: &mut Vec<String>) {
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
