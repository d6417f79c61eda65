//! A table of any format, as text.

use std::path::Path;

use super::cells::Cells;
use super::description;
#[cfg(feature = "parquet")]
use super::parquet::table as parquet_table;
use super::schema::{Described, Schema};
#[cfg(feature = "sqlite")]
use super::sqlite::{schema as sqlite_schema, table as sqlite_table};
use crate::csv::{CsvTable, Header, Progress, Role};
use crate::foreign::{PARQUET, SQLITE};
use crate::text::{Place, TextFile};
use crate::{Error, TableFormat, foreign_format};

pub(super) struct Source {
    pub file: TextFile,
    /// The names of the columns, unless they are in the text.
    header: Option<Vec<String>>,
}

/// That of an SQLite file, or of a description.
pub(super) fn schema(path: &Path) -> Result<Schema, Error> {
    let schema = if foreign_format(path) == Some(SQLITE) { sqlite_schema(path) } else { description::read(path) }?;
    if schema.is_empty() { Err(TextFile::unread(path.into()).invalid("it has no tables")) } else { Ok(schema) }
}

impl Source {
    /// The table with this name. A file of labels is none, and has no name.
    pub fn read(path: &Path, name: Option<&str>, format: &TableFormat, memory: Option<u64>) -> Result<Self, Error> {
        let converted =
            |(header, text)| Self { file: TextFile { text, ..TextFile::unread(path.into()) }, header: Some(header) };
        let source = match (foreign_format(path), name) {
            (Some(SQLITE), Some(name)) => sqlite_table(path, name, Cells::new(path, memory)).map(converted),
            (Some(PARQUET), _) => parquet_table(path, Cells::new(path, memory)).map(converted),
            _ => format.decode(path, memory).map(|file| Self { file, header: None }),
        };
        let mut source = source.map_err(|error| match (name, &error) {
            (Some(name), Error::Read { .. } | Error::Invalid { .. }) => Error::table(name, error.to_string()),
            _ => error,
        })?;
        source.file.place = Place { table: name.map(String::from), counts_rows: source.header.is_some(), format: None };
        Ok(source)
    }

    /// Each table may take the memory that the earlier ones have left.
    pub fn read_all(schema: &Schema, format: &TableFormat, mut memory: Option<u64>) -> Result<Vec<Self>, Error> {
        let read = |(name, table): (&String, &Described)| {
            let source = Self::read(&table.file, Some(name), format, memory)?;
            memory = memory.map(|memory| memory.saturating_sub(source.file.text.len() as u64));
            Ok(source)
        };
        schema.iter().map(read).collect()
    }

    /// The header of a CSV file is the first row that has the `known` name.
    pub fn open<'a>(
        &'a self,
        known: Option<&str>,
        progress: Progress<'a>,
        notes: &mut Vec<String>,
    ) -> Result<CsvTable<'a>, Error> {
        let (file, header) = (&self.file, Header { option: "", names: &[] });
        match (&self.header, known) {
            (Some(names), _) => Ok(CsvTable::below(names, file, progress)),
            (None, None) => CsvTable::new(file, header, [], progress, notes).map(|it| it.0),
            (None, given) => CsvTable::new(file, header, [Role { option: "", given }], progress, notes).map(|it| it.0),
        }
        // No option names these columns.
        .map_err(|error| if let Error::Unsettled { error, .. } = error { *error } else { error })
    }
}

#[cfg(not(feature = "parquet"))]
fn parquet_table(path: &Path, _: Cells) -> Result<(Vec<String>, String), Error> {
    Err(Error::Feature { path: path.into(), feature: "parquet" })
}

#[cfg(not(feature = "sqlite"))]
fn sqlite_schema(path: &Path) -> Result<Schema, Error> {
    Err(Error::Feature { path: path.into(), feature: "sqlite" })
}

#[cfg(not(feature = "sqlite"))]
fn sqlite_table(path: &Path, _: &str, _: Cells) -> Result<(Vec<String>, String), Error> {
    Err(Error::Feature { path: path.into(), feature: "sqlite" })
}
