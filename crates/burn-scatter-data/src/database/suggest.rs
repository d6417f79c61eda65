//! A first description of a database, for its user to edit.

use std::path::Path;

use super::dating::likely_times;
use super::description::{section, string};
use super::keys::Index;
use super::schema::{Described, Reference, Schema};
use super::source::{self, Source};
use crate::csv::{CsvTable, folded};
use crate::{Error, TableFormat};

const EXTENSIONS: [&str; 5] = [".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet"];
const INTRODUCTION: &str = "# Check each table's `time`: it should say when a row became known. A row without one is as old as the\n\
                            # newest row that it references.";

/// What is known of one table beside its description.
struct Survey {
    columns: Vec<String>,
    other_times: Vec<String>,
}

/// Drafts a TOML description of an SQLite file, or of a folder of CSV and Parquet files, with a suggested time column
/// for each table.
///
/// For a folder, keys and references are guessed from the column names. Only `format.encoding` is used.
///
/// # Errors
///
/// A file cannot be read, or the folder contains no tables.
pub fn suggest_description(path: &Path, format: &TableFormat) -> Result<String, Error> {
    // So the description works wherever it is saved.
    let path = &std::path::absolute(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
    let mut schema = if path.is_dir() { in_folder(path) } else { source::schema(path) }?;
    let (mut sections, mut surveys) = (vec![INTRODUCTION.to_owned()], Vec::new());
    for (name, table) in std::mem::take(&mut schema) {
        let source = Source::read(&table.file, Some(&name), format, None)?;
        let (csv, mut table) = (source.open(None, &|_, _| (), &mut Vec::new())?, table);
        if path.is_dir() {
            table.roles.key.extend(likely_key(&csv, &name));
            if !csv.named("label").is_empty() && (table.roles.key.is_empty() || folded(&name).contains("label")) {
                sections.push(format!("# {} is left out, as it seems to hold labels.", string(&name)));
                continue;
            }
        }
        let times = likely_times(&csv, &Vec::from_iter(csv.named_columns())).into_iter();
        let mut times: Vec<_> = times.map(|(column, is_likely)| (csv.name(column).to_owned(), is_likely)).collect();
        let first = times.iter().position(|(_, is_likely)| *is_likely && table.roles.time.is_none());
        table.roles.time = first.map(|at| times.remove(at).0).or(table.roles.time);
        let other_times = times.into_iter().map(|it| it.0).filter(|it| Some(it) != table.roles.time.as_ref()).collect();
        surveys.push(Survey { columns: csv.named_columns().map(|at| csv.name(at).into()).collect(), other_times });
        schema.insert(name, table);
    }
    for ((name, table), survey) in schema.iter().zip(&surveys) {
        let mut table = table.clone();
        if path.is_dir() {
            table.roles.references =
                survey.columns.iter().filter_map(|it| likely_reference(&schema, name, it)).collect();
        }
        for reference in &mut table.roles.references {
            if schema.get(&reference.table).is_some_and(|theirs| theirs.roles.key == reference.key) {
                reference.key.clear();
            }
        }
        sections.push(section(name, &table, &survey.other_times));
    }
    Ok(sections.join("\n\n"))
}

fn in_folder(path: &Path) -> Result<Schema, Error> {
    let (unreadable, mut schema) = (|cause| Error::Read { path: path.into(), cause }, Schema::new());
    let wrong = |cause| Err(Error::Folder { path: path.into(), cause });
    for entry in path.read_dir().map_err(unreadable)? {
        let file = entry.map_err(unreadable)?.path();
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let stem = EXTENSIONS.iter().find_map(|it| Some(&name[..name.to_ascii_lowercase().strip_suffix(it)?.len()]));
        if let Some(stem) = stem.filter(|_| file.is_file() && !name.starts_with('.'))
            && schema.insert(stem.into(), Described { file, ..Described::default() }).is_some()
        {
            return wrong(format!("it has two files for the table {stem:?}"));
        }
    }
    if schema.is_empty() {
        wrong(format!("it has no file whose name ends in {}", EXTENSIONS.join(", ")))
    } else {
        Ok(schema)
    }
}

/// Whether a column has a name such as `customer_id` for the table `customers`.
fn is_named_after(column: &str, table: &str) -> bool {
    let (column, table) = (folded(column), folded(table));
    let plurals =
        |one: &str| [one.into(), format!("{one}s"), format!("{one}es"), format!("{}ies", one.trim_end_matches('y'))];
    column.strip_suffix("id").is_some_and(|one| plurals(one).contains(&table))
}

/// A column without repeats that is called `id`, is named after its table, or is the first and ends in `id`.
fn likely_key(csv: &CsvTable, table: &str) -> Option<String> {
    let named = csv.named_columns().filter(|&at| folded(csv.name(at)) == "id" || is_named_after(csv.name(at), table));
    let first = csv.named_columns().next().filter(|&at| folded(csv.name(at)).ends_with("id"));
    let is_key = |&column: &usize| Index::new(csv, &[column]).is_ok_and(|index| index.empty.is_empty());
    named.chain(first).find(is_key).map(|column| csv.name(column).into())
}

/// To the table that a column is named after, or else to the only one that has a key of its name.
fn likely_reference(schema: &Schema, own: &str, column: &str) -> Option<Reference> {
    let keyed = || schema.iter().filter_map(|(name, table)| Some((name, table.roles.key.first()?)));
    let mut alike = keyed().filter(|(_, key)| folded(key) == folded(column));
    let only = alike.next().filter(|_| alike.next().is_none());
    let (table, key) = keyed().find(|(name, _)| is_named_after(column, name)).or(only)?;
    (table != own || key != column).then(|| Reference {
        columns: vec![column.into()],
        table: table.clone(),
        key: Vec::new(),
    })
}
