//! A table in a Parquet file.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use jiff::Timestamp;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::cells::Cells;
use crate::Error;

/// The names of the columns, and the rows.
pub(super) fn table(path: &Path, cells: Cells) -> Result<(Vec<String>, String), Error> {
    // The reader of rows panics at some damaged pages, and at intervals.
    catch_unwind(AssertUnwindSafe(|| read(path, cells))).unwrap_or_else(|_| {
        let cause = "it is damaged, or has a type of column that cannot be read, such as an interval".into();
        Err(Error::Invalid { path: path.into(), cause })
    })
}

fn read(path: &Path, mut cells: Cells) -> Result<(Vec<String>, String), Error> {
    let invalid = |error: ParquetError| Error::Invalid { path: path.into(), cause: error.to_string() };
    let file = File::open(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
    let reader = SerializedFileReader::new(file).map_err(invalid)?;
    let columns = reader.metadata().file_metadata().schema().get_fields();
    // pandas stores its numbers of the rows under such a name.
    let is_kept: Vec<_> = columns.iter().map(|column| !column.name().starts_with("__index_level_")).collect();
    for row in reader.get_row_iter(None).map_err(invalid)? {
        let row = row.map_err(invalid)?;
        for (((_, field), column), _) in row.get_column_iter().zip(columns).zip(&is_kept).filter(|it| *it.1) {
            push(field, column.get_basic_info().logical_type_ref(), &mut cells);
        }
        cells.end_row()?;
    }
    let names = columns.iter().zip(is_kept).filter(|it| it.1).map(|(column, _)| column.name().into());
    Ok((names.collect(), cells.finish()))
}

fn push(field: &Field, kind: Option<&LogicalType>, cells: &mut Cells) {
    let (count, nanos) = match (field, kind) {
        (Field::Null, _) => return cells.push(""),
        (Field::Str(text), _) => return cells.push(text),
        (Field::Bytes(bytes), _) => return cells.push_bytes(bytes.data()),
        (Field::Float(number), _) => return cells.push(number),
        (Field::Double(number), _) => return cells.push(number),
        // Its own text ends in a point if it has no decimals.
        (Field::Decimal(_), _) => return cells.push(field.to_string().trim_end_matches('.')),
        (&Field::Date(days), _) => (days.into(), 86_400_000_000_000),
        (&Field::TimestampMillis(count), _) => (count, 1_000_000),
        (&Field::TimestampMicros(count), _) => (count, 1000),
        // The reader of rows gives these as plain numbers.
        (&Field::Long(count), Some(LogicalType::Timestamp(stamp))) => match stamp.unit {
            TimeUnit::MILLIS => (count, 1_000_000),
            TimeUnit::MICROS => (count, 1000),
            TimeUnit::NANOS => (count, 1),
        },
        _ => return cells.push(field),
    };
    // jiff ends a day before 9999-12-31, which databases use for "never".
    let nanos = (i128::from(count) * nanos).clamp(Timestamp::MIN.as_nanosecond(), Timestamp::MAX.as_nanosecond());
    cells.push(Timestamp::from_nanosecond(nanos).expect("the time is in range"));
}
