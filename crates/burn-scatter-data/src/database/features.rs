//! The features of a table's rows.

use super::table::OpenTable;
use crate::csv::Numbers;
use crate::tables::{Encoder, Field, Reading, fill_with_medians, survey};
use crate::{Error, Table};

/// Finds out what the columns hold from the rows that `is_seen` in training alone, so that no later row changes a model.
pub(super) fn learn(
    table: &mut OpenTable,
    is_seen: &[bool],
    reading: &mut Reading,
) -> Result<(Vec<Field>, Table), Error> {
    let (dropped, mut of_kept) = (table.csv.dropped.clone(), is_seen.iter());
    table.csv.dropped = dropped.iter().map(|&is_dropped| is_dropped || of_kept.next() != Some(&true)).collect();
    let fields = survey(&table.csv, &table.candidates(), false, reading);
    table.csv.dropped = dropped;
    let (mut fields, columns) = (fields?, table.candidates());
    let is_used = |&column: &usize| fields.iter().any(|field| field.name == table.csv.name(column));
    let columns: Vec<_> = columns.into_iter().filter(is_used).collect();
    let features = encode(table, &columns, &fields, reading).map_err(|error| match error {
        Error::Table { .. } => error.or_set("The alternatives are", &["ignore", "categorical"]),
        _ => error,
    })?;
    let features = fill_with_medians(&mut fields, features, |row| is_seen[row]);
    Ok((fields, features))
}

/// A row for each of the table's, from the `columns` of these `fields`.
pub(super) fn encode(
    table: &OpenTable,
    columns: &[usize],
    fields: &[Field],
    reading: &mut Reading,
) -> Result<Table, Error> {
    let (mut encoder, mut numbers) =
        (Encoder::new(&table.csv, columns, Some(fields), false, reading)?, Numbers::new(&table.csv));
    if !fields.is_empty() {
        table.csv.rows().try_for_each(|row| encoder.push(&row?, &mut numbers))?;
    }
    numbers.finish()?;
    Ok(encoder.finish(&mut reading.notes)?.1)
}
