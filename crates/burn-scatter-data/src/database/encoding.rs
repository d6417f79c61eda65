//! What a model keeps of its database.

use serde::{Deserialize, Serialize};

use super::schema::{Reference, Roles, names, position};
use super::table::OpenTable;
use crate::Error;
use crate::csv::folded;
use crate::error::quoted;
use crate::tables::{Clock, Field};

/// Records a [`Database`](crate::Database)'s schema, how its columns became features, and what is predicted. Save it
/// with a trained model.
///
/// Later versions of this crate can deserialise what this version serialises.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DatabaseEncoding {
    pub(super) tables: Vec<EncodedTable>,
    /// The position of the table whose rows are predicted.
    pub(super) target: usize,
    /// The column that is predicted, unless the labels have a file.
    pub(super) label: Option<String>,
    pub(super) has_numbers: bool,
    pub(super) clock: Option<Clock>,
    pub(super) text_encoding: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct EncodedTable {
    pub name: String,
    pub roles: Roles,
    pub fields: Vec<Field>,
    /// The columns of dates that are no fields.
    pub dates: Vec<EncodedDates>,
    /// The columns that were ignored, so that a reference among them is again.
    pub ignored: Vec<String>,
}

/// With the scale of a [`DateColumn`](crate::DateColumn).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct EncodedDates {
    pub name: String,
    pub centre: i64,
    pub spread: i64,
}

impl EncodedTable {
    /// Those that a model takes.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().map(|field| &field.name).chain(self.dates.iter().map(|dates| &dates.name))
    }
}

impl DatabaseEncoding {
    /// The feature names of each table, as `TABLE.FEATURE`. Features are named as in
    /// [`TableEncoding::feature_names`](crate::TableEncoding::feature_names).
    pub fn feature_names(&self) -> Vec<Vec<String>> {
        let names = |table: &EncodedTable| {
            table.fields.iter().flat_map(Field::feature_names).map(|name| format!("{}.{name}", table.name)).collect()
        };
        self.tables.iter().map(names).collect()
    }

    /// The table whose rows are predicted.
    pub fn table(&self) -> &str {
        self.tables.get(self.target).map_or("", |table| &table.name)
    }

    /// Refuses tables, in the order of the model's, whose keys or times are not those of training, or that lack a
    /// column.
    pub(super) fn check(&self, tables: &[OpenTable]) -> Result<(), Error> {
        let mut differences = Vec::new();
        for (trained, table) in self.tables.iter().zip(tables) {
            let (ours, theirs) = (&trained.roles, table.roles(tables));
            let mut differs = |how: String| differences.push(format!("table {} {how}", quoted(table.name)));
            for (role, [ours, theirs]) in
                [("key", [&ours.key[..], &theirs.key]), ("time", [ours.time.as_slice(), theirs.time.as_slice()])]
            {
                if likeness(ours) != likeness(theirs) {
                    differs(format!("has {} as its {role}, but had {} in training", names(theirs), names(ours)));
                }
            }
            for (verb, own, others) in [("lacks the", ours, &theirs), ("has a new", &theirs, ours)] {
                for new in own.references.iter().filter(|own| !others.references.iter().any(|it| are_alike(own, it))) {
                    differs(format!("{verb} reference from {} to {}", names(&new.columns), quoted(&new.table)));
                }
            }
            let columns = table.names(&table.candidates());
            let is_missing = |name: &&String| position(columns.iter().map(String::as_str), name).is_none();
            trained.columns().filter(is_missing).for_each(|name| differs(format!("lacks the column {}", quoted(name))));
        }
        if differences.is_empty() { Ok(()) } else { Err(difference(differences.join("; "))) }
    }
}

pub(super) fn difference(cause: String) -> Error {
    Error::Argument { operation: "the database differs from the one used in training", cause }
}

fn likeness(names: &[String]) -> Vec<String> {
    names.iter().map(|name| folded(name)).collect()
}

pub(super) fn are_alike(a: &Reference, b: &Reference) -> bool {
    let [a, b] = [a, b].map(|it| (likeness(&it.columns), folded(&it.table), likeness(&it.key)));
    a == b
}
