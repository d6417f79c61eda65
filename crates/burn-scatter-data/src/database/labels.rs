//! The labels of a table's rows, from a file or from one of its columns.

use std::collections::HashMap;

use super::keys::{Index, shown};
use super::links::NO_ROW;
use super::schema::names;
use super::source::Source;
use super::table::{OpenTable, columns};
use crate::csv::{CsvTable, Numbers};
use crate::error::quoted;
use crate::tables::{Clock, LabelColumns, Reading, Times, check_labels, part_of_split, role};
use crate::{Error, Labels};

const TEST: usize = 2;

/// Examples as the files list them.
pub(super) struct Listed {
    /// Of the table whose rows are predicted.
    pub rows: Vec<u32>,
    pub times: Option<Vec<i64>>,
    pub labels: Labels,
    /// If a column gives the split: 0 to train, 1 to validate and 2 to test.
    pub parts: Option<Vec<Option<usize>>>,
}

/// The table that a file of labels speaks of.
pub(super) struct Subject<'a> {
    pub table: &'a OpenTable<'a>,
    pub index: &'a Index,
    /// The number of each of its rows, once the later ones are dropped.
    pub numbers: &'a [u32],
    pub times: Option<&'a [i64]>,
    /// That of the database, if any row has a time.
    pub clock: Option<Clock>,
    /// The last time that is kept.
    pub last: Option<i64>,
}

impl Listed {
    /// Every row of a table, with the labels in the columns of `labels`, if there are any.
    pub fn of_columns(
        csv: &CsvTable,
        labels: &[usize],
        split: Option<usize>,
        reading: &mut Reading,
    ) -> Result<Self, Error> {
        let (mut columns, mut numbers) = (LabelColumns::new(reading.options.labels, labels), Numbers::new(csv));
        let mut parts = Vec::new();
        for row in csv.rows() {
            let row = row?;
            columns.push(&row, &mut numbers)?;
            parts.push(part_of_split(csv, &row, split)?);
        }
        numbers.finish()?;
        let (rows, labels) = ((0..parts.len() as u32).collect(), columns.finish(csv, false, reading)?);
        Ok(Self { rows, times: None, labels, parts: split.and(Some(parts)) })
    }

    pub fn of_file<'a>(source: &'a Source, subject: &Subject, reading: &mut Reading<'a>) -> Result<Self, Error> {
        let (format, file, name) = (reading.format, &source.file, subject.table.name);
        let key = match &format.id {
            Some(names) => names.split(',').map(|name| name.trim().into()).collect(),
            None => subject.table.names(&subject.table.key),
        };
        if subject.table.key.is_empty() || key.len() != subject.table.key.len() {
            let own = names(&subject.table.names(&subject.table.key));
            return Err(Error::table(
                name,
                format!("a file of labels must identify rows by the table's key, which is {own}"),
            ));
        }
        let unnamed = |error: Error| error.or_set("Name the column that holds the table's key with", &["id"]);
        let mut csv = source.open(Some(&key[0]), reading.progress, &mut reading.notes).map_err(unnamed)?;
        let roles = [role("label", &format.label), role("time", &format.time), role("split", &format.split)];
        let key = columns(&csv, &key).map_err(unnamed)?;
        let (found, unused) = format.assign(&csv, &key, &roles, false)?;
        let (label, split) = (found[0].ok_or_else(|| csv.lacks(roles[0]))?, found[2]);
        reading.notes.extend(csv.note_columns("unused columns", &unused));
        let times = match (found[1].map(|column| Times::read(&csv, column)).transpose()?, subject.clock) {
            (None, None) => None,
            (None, Some(_)) => return Err(csv.lacks(roles[1])),
            (Some(times), Some(clock)) if times.micros.is_empty() || clock.agrees_with(times.clock) => {
                Some(times.micros)
            }
            (Some(times), Some(clock)) => {
                return Err(
                    file.invalid(format!("its times are {}, but the times of the database are {clock}", times.clock))
                );
            }
            (Some(_), None) => {
                return Err(file.invalid(
                    "the labels have times but no table does, so the model would see each label's future. Give the \
                     tables their `time` in a description, which `gnn schema` prints",
                ));
            }
        };
        let rows = subject.rows(&mut csv, (&key, split), times.as_deref(), &mut reading.notes)?;
        let times = times.map(|times| times.into_iter().zip(&csv.dropped).filter(|it| !it.1).map(|it| it.0).collect());
        let listed = Self { rows, times, ..Self::of_columns(&csv, &[label], split, reading)? };
        check_labels(&listed.labels, file, &mut reading.notes)?;
        Ok(listed)
    }

    /// Those at the positions that `keeps`.
    pub fn select(&self, keeps: impl Fn(usize) -> bool) -> Self {
        fn pick<T: Copy>(all: &[T], kept: &[usize]) -> Vec<T> {
            kept.iter().map(|&at| all[at]).collect()
        }
        let kept: Vec<_> = (0..self.rows.len()).filter(|&at| keeps(at)).collect();
        Self {
            rows: pick(&self.rows, &kept),
            times: self.times.as_ref().map(|times| pick(times, &kept)),
            labels: self.labels.select(kept.iter().copied().map(Some)),
            parts: self.parts.as_ref().map(|parts| pick(parts, &kept)),
        }
    }
}

impl Subject<'_> {
    /// The row of each label that can be used. The others are dropped from the file.
    fn rows(
        &self,
        csv: &mut CsvTable,
        (key, split): (&[usize], Option<usize>),
        times: Option<&[i64]>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<u32>, Error> {
        let name = quoted(self.table.name);
        let faults = [
            format!("name no row of {name}"),
            "are later than the cut-off time and not marked `test`".into(),
            format!("belong to a row of {name} that is later than the label or the cut-off time"),
        ];
        let (mut rows, mut dropped, mut lines, mut firsts) =
            (Vec::new(), Vec::new(), [const { Vec::new() }; 3], HashMap::new());
        for (at, row) in csv.rows().enumerate() {
            let (row, time) = (row?, times.map(|times| times[at]));
            let found = self.index.find(&row, key).ok();
            if let Some(first) = found.and_then(|found| firsts.insert((found, time), row.line)) {
                let when = if time.is_some() { " at this time" } else { "" };
                let cause = format!("{} already has a label{when}, in {}", shown(&row, key), csv.file.line(first));
                return Err(csv.file.error(row.line, cause));
            }
            let is_late = time.zip(self.last).is_some_and(|(time, last)| time > last);
            let fault = match found.map(|found| self.numbers[found as usize]) {
                None => Some(0),
                _ if is_late && part_of_split(csv, &row, split)? != Some(TEST) => Some(1),
                Some(NO_ROW) => Some(2),
                Some(own) if self.times.zip(time).is_some_and(|(times, time)| times[own as usize] > time) => Some(2),
                Some(own) => {
                    rows.push(own);
                    None
                }
            };
            fault.into_iter().for_each(|fault| lines[fault].push(row.line));
            dropped.push(fault.is_some());
        }
        let remarks = faults
            .iter()
            .zip(lines)
            .map(|(fault, lines)| (format!("{} of {} labels {fault}", lines.len(), dropped.len()), lines));
        let remarks: Vec<_> = remarks.filter(|(_, lines)| !lines.is_empty()).collect();
        if rows.is_empty() {
            let causes: String = remarks.iter().map(|(remark, _)| format!(": {remark}")).collect();
            return Err(csv.file.invalid(format!("it has no label to train on{causes}")));
        }
        notes.extend(
            remarks
                .into_iter()
                .filter_map(|(remark, lines)| csv.file.note_lines(lines, &format!("{remark}, and are left out"))),
        );
        csv.dropped = dropped;
        Ok(rows)
    }
}
