//! The features of a table's rows.

use super::encoding::{EncodedDates, EncodedTable};
use super::schema::Roles;
use super::table::{self, OpenTable};
use crate::csv::Numbers;
use crate::tables::{DAY, Encoder, Field, Kind, NO_TIME, Reading, Times, fill_with_medians, survey};
use crate::{DateColumn, Error, Table};

/// What is known of a table's rows beside their keys and times.
pub(super) struct Values {
    pub features: Table,
    pub dates: Vec<DateColumn>,
}

/// Finds out what the columns hold from the rows that `is_seen` in training alone, so that no later row changes a
/// model.
pub(super) fn learn(
    table: &mut OpenTable,
    roles: Roles,
    (is_seen, last_seen): (&[bool], i64),
    reading: &mut Reading,
) -> Result<(EncodedTable, Values), Error> {
    let (dropped, mut of_kept) = (table.csv.dropped.clone(), is_seen.iter());
    table.csv.dropped = dropped.iter().map(|&is_dropped| is_dropped || of_kept.next() != Some(&true)).collect();
    let fields = survey(&table.csv, &table.candidates(), false, reading);
    table.csv.dropped = dropped;

    let (dates, fields): (Vec<Field>, _) =
        fields?.into_iter().partition(|it| reading.hides_dates && it.kind == Kind::Date);
    let (dates, ignored) = (
        dates.into_iter().map(|Field { name, .. }| EncodedDates { name, centre: 0, spread: DAY }).collect(),
        table.names(&table.ignored),
    );
    let mut encoded = EncodedTable { name: table.name.into(), roles, fields, dates, ignored };
    let is_used = |&column: &usize| encoded.columns().any(|name| name == table.csv.name(column));
    let columns: Vec<_> = table.candidates().into_iter().filter(is_used).collect();
    let Values { features, mut dates } = encode(table, columns, &encoded, reading).map_err(|error| match error {
        Error::Table { .. } => {
            error.or_set("To skip the column or read it as categories, use", &["ignore", "categorical"])
        }
        _ => error,
    })?;
    let features = fill_with_medians(&mut encoded.fields, features, |row| is_seen[row]);
    for (column, encoded) in dates.iter_mut().zip(&mut encoded.dates) {
        let seen = column.times.iter().zip(is_seen).filter(|it| *it.1).map(|it| *it.0);
        let mut passed: Vec<_> = seen.filter(|&time| time != NO_TIME && time < last_seen).collect();
        passed.sort_unstable();
        let [low, centre, high] =
            [1, 2, 3].map(|quarter| passed.get(passed.len() * quarter / 4).copied().unwrap_or(last_seen));
        (encoded.centre, encoded.spread) = (centre, ((high - low) / 2).max(DAY));
        (column.centre, column.spread) = (encoded.centre, encoded.spread);
    }
    Ok((encoded, Values { features, dates }))
}

/// Those of the `columns` that the encoding does not know get a note.
pub(super) fn encode(
    table: &OpenTable,
    mut columns: Vec<usize>,
    encoded: &EncodedTable,
    reading: &mut Reading,
) -> Result<Values, Error> {
    let (csv, of_dates) =
        (&table.csv, table::columns(&table.csv, &Vec::from_iter(encoded.dates.iter().map(|it| it.name.clone())))?);
    columns.retain(|column| !of_dates.contains(column));
    let (mut encoder, mut numbers) =
        (Encoder::new(csv, &columns, Some(&encoded.fields), false, reading)?, Numbers::new(csv));
    if !encoded.fields.is_empty() {
        csv.rows().try_for_each(|row| encoder.push(&row?, &mut numbers))?;
    }
    numbers.finish()?;
    let dates = of_dates.into_iter().zip(&encoded.dates).map(|(column, &EncodedDates { centre, spread, .. })| {
        Ok(DateColumn { times: Times::read_with_gaps(csv, column)?.micros, centre, spread })
    });
    Ok(Values { features: encoder.finish(&mut reading.notes)?.1, dates: dates.collect::<Result<_, Error>>()? })
}
