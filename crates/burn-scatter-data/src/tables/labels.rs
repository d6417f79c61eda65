//! The columns of labels.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::cells::{SET_SEPARATOR, is_missing, truth};
use super::reading::Reading;
use crate::csv::{CsvTable, Numbers, Row, folded, precise};
use crate::error::{check_memory, quoted};
use crate::text::{TextFile, composed};
use crate::{Error, LabelKind, Labels};

/// The most tags in a column of sets.
const MAX_TAGS: usize = 2000;

/// Collects the labels of each row.
pub(crate) struct LabelColumns {
    kind: Option<LabelKind>,
    /// Each column with its texts, or with its numbers.
    columns: Vec<(usize, Vec<String>, Vec<Option<f32>>)>,
}

impl LabelColumns {
    /// Without a `kind`, no labels are read.
    pub fn new(kind: Option<LabelKind>, columns: &[usize]) -> Self {
        let columns = columns.iter().filter(|_| kind.is_some()).map(|&column| (column, Vec::new(), Vec::new()));
        Self { kind, columns: columns.collect() }
    }

    pub fn push(&mut self, row: &Row, numbers: &mut Numbers) -> Result<(), Error> {
        for &mut (column, ref mut texts, ref mut values) in &mut self.columns {
            match self.kind {
                Some(LabelKind::Classes) => texts.push(composed(row.cell(column)).into()),
                _ => values.push((!is_missing(row.cell(column))).then(|| numbers.parse(row, column)).transpose()?),
            }
        }
        Ok(())
    }

    /// The only column of a table that `may_have_sets` holds those if some cell is like `rock|jazz`.
    pub fn finish(self, table: &CsvTable, may_have_sets: bool, reading: &mut Reading) -> Result<Labels, Error> {
        let (is_early, categorical) =
            (reading.options.as_for_early_checkpoint, table.any_named(&reading.format.categorical));
        if let [(column, texts, _)] = &self.columns[..]
            && may_have_sets
            && !is_early
            && !categorical.contains(column)
            && texts.iter().any(|text| text.contains(SET_SEPARATOR))
        {
            return sets(texts, table, *column, reading);
        }
        let labels = |(column, mut texts, values): (usize, Vec<String>, _)| {
            // Among words, `NA` may be North America.
            if !is_early
                && texts.iter().all(|text| is_missing(text) || precise(text).is_some() || truth(text).is_some())
            {
                texts.iter_mut().filter(|text| is_missing(text)).for_each(String::clear);
            }
            let are_classes = self.kind == Some(LabelKind::Classes);
            (table.name(column).into(), if are_classes { Labels::of_texts(&texts) } else { Labels::Numbers(values) })
        };
        Ok(Labels::of_columns(self.columns.into_iter().map(labels).collect()))
    }
}

fn sets(texts: &[String], table: &CsvTable, column: usize, reading: &mut Reading) -> Result<Labels, Error> {
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for (row, text) in texts.iter().enumerate().filter(|(_, text)| !is_missing(text)) {
        let tags = text.split(SET_SEPARATOR).map(str::trim).filter(|tag| !tag.is_empty());
        tags.for_each(|tag| rows.entry(tag).or_default().push(row));
    }
    let (name, count) = (quoted(table.name(column)), rows.len());
    if count > MAX_TAGS {
        let error =
            table.file.invalid(format!("the sets in column {name} have {count} tags, past the limit of {MAX_TAGS}"));
        return Err(error.or_set("To take each cell as one class, name the column with", &["categorical"]));
    }
    check_memory(&table.file.path, (count * texts.len() * size_of::<Option<u32>>()) as u64, reading.options.memory)?;
    reading.columns.push(table.file.note(format_args!("the labels in {name} are sets of {count} tags")));
    let none: Vec<_> = texts.iter().map(|text| (!is_missing(text)).then_some(0)).collect();
    let tag = |(name, rows): (&str, Vec<usize>)| {
        let mut classes = none.clone();
        rows.into_iter().for_each(|row| classes[row] = Some(1));
        (name.into(), Labels::numbered(2, classes))
    };
    Ok(Labels::Sets(rows.into_iter().map(tag).collect()))
}

/// Refuses labels that give nothing to train on.
pub(crate) fn check(labels: &Labels, file: &TextFile, notes: &mut Vec<String>) -> Result<(), Error> {
    if labels.strata().iter().all(Option::is_none) {
        return Err(file.invalid("every label is empty, so there is nothing to train on"));
    }
    labels.targets().into_iter().for_each(|(_, labels)| note_doubtful(labels.class_names(), file, notes));
    Ok(())
}

/// Labels are any text, so those that look like mistakes are only pointed out.
fn note_doubtful(names: &[String], file: &TextFile, notes: &mut Vec<String>) {
    if let Some(name) = names.iter().find(|name| is_missing(name) || ["none", "-"].contains(&&*name.to_lowercase())) {
        notes
            .push(file.note(format_args!("{} is read as a class. Only an empty label means unlabelled", quoted(name))));
    }
    let (numbers, words): (Vec<_>, Vec<_>) = names.iter().partition(|name| precise(name).is_some_and(f64::is_finite));
    if let [word] = words[..]
        && numbers.iter().any(|number| precise(number) != precise(numbers[0]))
        && !is_missing(word)
    {
        notes.push(file.note(format_args!("{} is read as a class, though the other labels are numbers", quoted(word))));
    }
    let mut seen = HashMap::new();
    if let Some((first, second)) = names.iter().find_map(|name| Some((seen.insert(likeness(name), name)?, name))) {
        notes.push(file.note(format_args!(
            "{} and {} look alike, but are read as different classes",
            quoted(first),
            quoted(second)
        )));
    }
}

/// The same for `1` and `1.0`, and for texts that differ in case, width, spacing or a final full stop.
fn likeness(name: &str) -> String {
    match name.parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => folded(&name.trim_end_matches('.').nfkc().collect::<String>()),
    }
}
