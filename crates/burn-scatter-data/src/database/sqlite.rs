//! The tables and keys of an SQLite file, which is never written to.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::cells::Cells;
use super::schema::{Described, Reference, Roles, Schema};
use crate::Error;

/// Views, the parts of a full-text index and SQLite's own tables are no tables of the user's.
const TABLES: &str = r"SELECT name FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'";
const KEY: &str = "SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk";
const REFERENCES: &str = r#"SELECT seq, "table", "from", "to" FROM pragma_foreign_key_list(?1) ORDER BY id, seq"#;

fn open(path: &Path) -> Result<Connection, Error> {
    // SQLite would take a relative path that begins with `file:` as a URI with options.
    let absolute = std::path::absolute(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
    Connection::open_with_flags(absolute, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(invalid(path))
}

fn invalid(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    |error| Error::Invalid { path: path.into(), cause: error.to_string() }
}

pub(super) fn schema(path: &Path) -> Result<Schema, Error> {
    let database = open(path)?;
    let read = || {
        let names: Vec<String> =
            database.prepare(TABLES)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let described = |name: String| {
            let roles = roles(&database, &name)?;
            Ok((name, Described { file: path.into(), roles, ..Described::default() }))
        };
        names.into_iter().map(described).collect::<rusqlite::Result<_>>()
    };
    read().map_err(invalid(path))
}

fn roles(database: &Connection, table: &str) -> rusqlite::Result<Roles> {
    let key = database.prepare(KEY)?.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let (mut references, mut query) = (Vec::<Reference>::new(), database.prepare(REFERENCES)?);
    let mut rows = query.query([table])?;
    while let Some(row) = rows.next()? {
        if row.get::<_, i64>(0)? == 0 {
            references.push(Reference { columns: Vec::new(), table: row.get(1)?, key: Vec::new() });
        }
        if let Some(reference) = references.last_mut() {
            reference.columns.push(row.get(2)?);
            reference.key.extend(row.get::<_, Option<String>>(3)?);
        }
    }
    Ok(Roles { key, time: None, references })
}

/// The names of the columns, and the rows.
pub(super) fn table(path: &Path, name: &str, mut cells: Cells) -> Result<(Vec<String>, String), Error> {
    let database = open(path)?;
    // An index that covers all columns would give the rows in its own order.
    let query = format!("SELECT * FROM \"{}\" NOT INDEXED", name.replace('"', "\"\""));
    let mut query = database.prepare(&query).map_err(invalid(path))?;
    let names: Vec<_> = query.column_names().map(String::from).collect();
    let mut rows = query.query([]).map_err(invalid(path))?;
    while let Some(row) = rows.next().map_err(invalid(path))? {
        for column in 0..names.len() {
            match row.get_ref(column).map_err(invalid(path))? {
                ValueRef::Null => cells.push(""),
                ValueRef::Integer(number) => cells.push(number),
                ValueRef::Real(number) => cells.push(number),
                // SQLite does not check that text is UTF-8. As bytes, two such keys still differ.
                ValueRef::Text(text) if let Ok(text) = str::from_utf8(text) => cells.push(text),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => cells.push_bytes(bytes),
            }
        }
        cells.end_row()?;
    }
    Ok((names, cells.finish()))
}
