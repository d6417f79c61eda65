//! A table whose columns have been found.

use super::schema::{Described, Reference, Roles, Schema, names, position};
use super::source::Source;
use crate::csv::{CsvTable, Progress};
use crate::error::{listed, quoted};
use crate::{Error, TableFormat};

pub(super) struct OpenTable<'a> {
    pub name: &'a str,
    pub csv: CsvTable<'a>,
    pub key: Vec<usize>,
    pub time: Option<usize>,
    pub references: Vec<ForeignKey>,
    pub categorical: Vec<usize>,
    pub ignored: Vec<usize>,
    /// Those that are ignored, and those of the labels and of their split.
    pub hidden: Vec<usize>,
}

pub(super) struct ForeignKey {
    pub columns: Vec<usize>,
    /// The position of the table that is referenced, and its columns.
    pub table: usize,
    pub key: Vec<usize>,
}

/// `format` lists further columns that are categorical or ignored, as `COLUMN` or as `TABLE.COLUMN`.
pub(super) fn open_all<'a>(
    schema: &'a Schema,
    sources: &'a [Source],
    format: &TableFormat,
    progress: Progress<'a>,
    notes: &mut Vec<String>,
) -> Result<Vec<OpenTable<'a>>, Error> {
    let open = |((name, described), source): ((&'a String, &Described), &'a Source)| {
        let Roles { key, time, references } = &described.roles;
        let of_references = references.iter().flat_map(|it| &it.columns).filter(|name| !name.contains(','));
        let known = key.iter().chain(time).chain(of_references).next();
        let csv = source.open(known.map(String::as_str), progress, notes)?;
        let [categorical, ignored] = [&described.categorical, &described.ignore].map(|names| columns(&csv, names));
        let (key, time) = (columns(&csv, key)?, columns(&csv, time.as_slice())?.pop());
        let (references, hidden) = Default::default();
        Ok(OpenTable { name, key, time, references, categorical: categorical?, ignored: ignored?, hidden, csv })
    };
    let mut tables = schema.iter().zip(sources).map(open).collect::<Result<Vec<_>, Error>>()?;
    for (option, names) in [("categorical", &format.categorical), ("ignore", &format.ignore)] {
        names.iter().try_for_each(|name| mark(&mut tables, option, name))?;
    }
    for (at, described) in schema.values().enumerate() {
        let found = described.roles.references.iter().map(|reference| foreign_key(&tables, at, reference));
        let (mut found, table) = (found.collect::<Result<Vec<_>, _>>()?, &tables[at]);
        found.sort_by_cached_key(|it| (table.names(&it.columns), it.table, tables[it.table].names(&it.key)));
        found.dedup_by(|a, b| (&a.columns, a.table, &a.key) == (&b.columns, b.table, &b.key));
        let ignored = table.ignored.clone();
        tables[at].references = found;
        tables[at].hide(&ignored);
    }
    Ok(tables)
}

/// The position of the table with this name. An error is its cause.
pub(super) fn find(tables: &[OpenTable], name: &str) -> Result<usize, String> {
    let all = tables.iter().map(|table| table.name);
    position(all.clone(), name)
        .ok_or_else(|| format!("there is no table {}. The tables are {}", quoted(name), listed(all, 40)))
}

/// The columns with these names, which must all be there.
pub(super) fn columns(csv: &CsvTable, names: &[String]) -> Result<Vec<usize>, Error> {
    let column = |name: &String| match csv.named(name)[..] {
        [only] => Ok(only),
        [first, second, ..] => Err(csv.repeated_name(first, second)),
        [] => Err(csv.file.error(
            csv.header.line,
            format!("there is no column {}. The columns are {}", quoted(name), csv.header.listed()),
        )),
    };
    names.iter().map(column).collect()
}

fn mark(tables: &mut [OpenTable], option: &'static str, name: &str) -> Result<(), Error> {
    let mut is_found = false;
    for table in tables {
        let within =
            name.split_at_checked(table.name.len()).filter(|(start, _)| start.eq_ignore_ascii_case(table.name));
        let columns = table.csv.named(within.and_then(|(_, rest)| rest.strip_prefix('.')).unwrap_or(name));
        is_found |= !columns.is_empty();
        if option == "ignore" { &mut table.ignored } else { &mut table.categorical }.extend(columns);
    }
    let cause = format!("no table has a column {}", quoted(name));
    let error = Error::Argument { operation: "reading a database", cause }.or_set("Correct the name in", &[option]);
    if is_found { Ok(()) } else { Err(error) }
}

fn foreign_key(tables: &[OpenTable], own: usize, reference: &Reference) -> Result<ForeignKey, Error> {
    let (csv, name) = (&tables[own].csv, names(&reference.columns));
    let wrong =
        |cause: String| Error::table(tables[own].name, format!("the reference in {name} cannot be resolved: {cause}"));
    // A description writes several columns as one name with commas.
    let own_columns = match &reference.columns[..] {
        [all] if csv.named(all).is_empty() => columns(csv, &Vec::from_iter(all.split(',').map(|it| it.trim().into()))),
        names => columns(csv, names),
    }?;
    let table = find(tables, &reference.table).map_err(wrong)?;
    let key = match reference.key.is_empty() {
        true => tables[table].key.clone(),
        false => columns(&tables[table].csv, &reference.key).map_err(|error| wrong(error.to_string()))?,
    };
    if key.len() != own_columns.len() {
        let theirs = names(&tables[table].names(&key));
        return Err(wrong(format!(
            "the key of {} is {theirs}, but a reference needs as many columns as the key",
            quoted(&reference.table)
        )));
    }
    Ok(ForeignKey { columns: own_columns, table, key })
}

impl OpenTable<'_> {
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.csv.name(column).into()).collect()
    }

    /// These columns make no features. A foreign key that has one of them makes no edges, and hands down no times.
    pub fn hide(&mut self, columns: &[usize]) {
        let gone = self.references.extract_if(.., |it| it.columns.iter().any(|column| columns.contains(column)));
        self.hidden.extend(gone.flat_map(|reference| reference.columns).chain(columns.iter().copied()));
    }

    /// With the names of the header, and every reference's key spelt out.
    pub fn roles(&self, all: &[Self]) -> Roles {
        let reference = |ForeignKey { columns, table, key }: &ForeignKey| Reference {
            columns: self.names(columns),
            table: all[*table].name.into(),
            key: all[*table].names(key),
        };
        let (key, time) = (self.names(&self.key), self.names(self.time.as_slice()).pop());
        Roles { key, time, references: self.references.iter().map(reference).collect() }
    }

    /// The columns that have no role. A key is a feature only if it is called categorical.
    pub fn candidates(&self) -> Vec<usize> {
        let keys: Vec<_> = self.references.iter().flat_map(|it| &it.columns).chain(&self.key).collect();
        let is_free = |column: &usize| {
            (!keys.contains(&column) || self.categorical.contains(column))
                && self.time != Some(*column)
                && !self.hidden.contains(column)
        };
        self.csv.named_columns().filter(is_free).collect()
    }
}
