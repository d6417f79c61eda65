//! The TOML file that describes a database.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use serde::Deserialize;

use super::schema::{Described, Reference, Roles, Schema};
use crate::Error;
use crate::text::TextFile;

/// Far more than a description of a thousand tables takes. A table that is named in its place is not read whole.
const MAX_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    tables: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: PathBuf,
    key: Option<Names>,
    time: Option<String>,
    #[serde(default)]
    references: BTreeMap<String, Target>,
    categorical: Option<Names>,
    ignore: Option<Names>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a column's name in quotes, or a list of them")]
enum Names {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a table's name in quotes, or its `table` and `key`")]
enum Target {
    Table(String),
    Columns { table: String, key: Names },
}

fn list(names: Option<Names>) -> Vec<String> {
    match names {
        None => Vec::new(),
        Some(Names::One(name)) => vec![name],
        Some(Names::Several(names)) => names,
    }
}

pub(super) fn read(path: &Path) -> Result<Schema, Error> {
    let (file, mut text) = (TextFile::unread(path.into()), String::new());
    if path.is_dir() || !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        path.metadata().map_err(|cause| Error::Read { path: path.into(), cause })?;
        return Err(file.invalid(
            "it is neither an SQLite database nor a .toml description. `gnn schema FOLDER` prints a description of the \
             tables in a folder",
        ));
    }
    file.stream(UTF_8, MAX_BYTES, |piece, _| {
        text.push_str(piece);
        Ok(())
    })?;
    let Description { tables } = toml::from_str(&text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        file.error(1 + before.iter().filter(|&&byte| byte == b'\n').count(), error.message())
    })?;
    let reference = |(column, target)| {
        let (table, key) = match target {
            Target::Table(table) => (table, None),
            Target::Columns { table, key } => (table, Some(key)),
        };
        Reference { columns: vec![column], table, key: list(key) }
    };
    let described = |(name, Entry { file, key, time, references, categorical, ignore })| {
        let roles = Roles { key: list(key), time, references: references.into_iter().map(reference).collect() };
        let file = path.parent().unwrap_or(Path::new("")).join(file);
        (name, Described { file, roles, categorical: list(categorical), ignore: list(ignore) })
    };
    Ok(tables.into_iter().map(described).collect())
}

/// One table's section, with `other_times` as comments.
pub(super) fn section(name: &str, Described { file, roles, .. }: &Described, other_times: &[String]) -> String {
    let mut lines = vec![format!("[tables.{}]", key(name)), format!("file = {}", string(&file.to_string_lossy()))];
    lines.extend((!roles.key.is_empty()).then(|| format!("key = {}", strings(&roles.key))));
    lines.extend(roles.time.iter().map(|time| format!("time = {}", string(time))));
    lines.extend(other_times.iter().map(|time| format!("# time = {}", string(time))));
    let mut entries = BTreeMap::new();
    for Reference { columns, table, key: theirs } in &roles.references {
        let target = match theirs.is_empty() {
            true => string(table),
            false => format!("{{ table = {}, key = {} }}", string(table), strings(theirs)),
        };
        let own = key(&columns.join(","));
        if let Some(other) = entries.insert(own.clone(), format!("{own} = {target}")) {
            lines.push(format!("# A column has one reference here, so this one is left out: {other}"));
        }
    }
    let entries = Vec::from_iter(entries.into_values());
    lines.extend((!entries.is_empty()).then(|| format!("references = {{ {} }}", entries.join(", "))));
    lines.join("\n")
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare { name.into() } else { string(name) }
}

fn strings(names: &[String]) -> String {
    match names {
        [only] => string(only),
        _ => format!("[{}]", Vec::from_iter(names.iter().map(|name| string(name))).join(", ")),
    }
}

/// On one line, as a key and a comment need it. The `toml` crate would give a line break a string of several lines.
pub(super) fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            _ if letter.is_control() => write!(quoted, "\\u{:04X}", u32::from(letter)).expect("a string takes all"),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}
