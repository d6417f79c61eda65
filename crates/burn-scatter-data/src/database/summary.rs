//! What was read, in words.

use super::dating::{Dating, likely_times};
use super::labels::Listed;
use super::links::Links;
use super::schema::names;
use super::table::{ForeignKey, OpenTable};
use crate::Split;
use crate::error::quoted;
use crate::tables::{Clock, NO_TIME};

/// For each table, its size, keys and range of times.
pub(super) fn tables(tables: &[OpenTable], links: &Links, dating: &Dating) -> Vec<String> {
    let line = |(at, table): (usize, &OpenTable)| {
        let mut parts = vec![format!("{} rows", links.counts[at]), format!("key {}", names(&table.names(&table.key)))];
        let reference = |it: &ForeignKey| {
            format!("{} references {}", names(&table.names(&it.columns)), quoted(tables[it.table].name))
        };
        parts.extend(table.references.iter().map(reference));
        let source = table.time.map_or("its references".into(), |column| quoted(table.csv.name(column)));
        parts.push(match Dating::range(&dating.times[at..=at]).zip(dating.clock) {
            Some(([first, last], clock)) => {
                format!("times from {} to {}, by {source}", clock.show(first), clock.show(last))
            }
            None => "no times".into(),
        });
        table.csv.file.note(parts.join("; "))
    };
    tables.iter().enumerate().map(line).collect()
}

/// How many examples there are, and how they are split.
pub(super) fn examples(listed: &Listed, split: Option<&Split>, table: &str, clock: Option<Clock>) -> String {
    let part = |(verb, items): (&str, &Vec<u32>)| {
        let times = listed.times.iter().flat_map(|times| items.iter().map(|&at| times[at as usize]));
        let range = times.clone().min().zip(times.max()).zip(clock);
        let range = range.map(|((first, last), clock)| format!(" ({} to {})", clock.show(first), clock.show(last)));
        format!("{} {verb}{}", items.len(), range.unwrap_or_default())
    };
    let parts = split.map_or("split at random".into(), |Split { train, validation, test }| {
        [("train", train), ("validate", validation), ("test", test)].map(part).join(", ")
    });
    format!("{} labels of {}: {parts}", listed.rows.len(), quoted(table))
}

/// Notes on what may let an example see its future. `is_limited` tells whether the labels have times, or there is a
/// limit.
pub(super) fn doubts(tables: &[OpenTable], dating: &Dating, is_limited: bool) -> Vec<String> {
    let mut notes = Vec::new();
    if dating.clock.is_some() && !is_limited {
        notes.push(
            "the labels have no times, so each row sees the whole database. If they describe later events, give them \
             times in a file, or drop those events with a cut-off time (`until`)"
                .into(),
        );
    }
    for (table, times) in tables.iter().zip(&dating.times) {
        let (csv, undated) = (&table.csv, times.iter().flatten().filter(|&&time| time == NO_TIME).count());
        let remark = format!("{undated} rows have no time, so the rows that they reference do not see them");
        notes.extend((undated > 0).then(|| csv.file.note(remark)));
        if times.is_none() && dating.clock.is_some() {
            let remark = "it has no `time`, so every example sees all its rows. Columns that may be its time";
            let likely = likely_times(csv, &table.candidates()).into_iter().filter(|it| it.1).map(|it| it.0);
            notes.extend(csv.note_columns(remark, &Vec::from_iter(likely)));
        }
    }
    notes
}
