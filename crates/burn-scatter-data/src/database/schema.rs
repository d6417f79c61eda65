//! The tables of a database, with their keys and times.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::csv::folded;
use crate::error::listed;

/// Each table by its name. The order of the names is that of the graph's sets, whatever the format.
pub(super) type Schema = BTreeMap<String, Described>;

#[derive(Debug, Clone, Default)]
pub(super) struct Described {
    pub file: PathBuf,
    pub roles: Roles,
    pub categorical: Vec<String>,
    pub ignore: Vec<String>,
}

/// The columns that tie a table to the others. A saved model keeps them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Roles {
    /// A table that nothing references needs none.
    pub key: Vec<String>,
    pub time: Option<String>,
    pub references: Vec<Reference>,
}

/// A foreign key.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Reference {
    pub columns: Vec<String>,
    pub table: String,
    /// The columns there. Without any, that table's key.
    pub key: Vec<String>,
}

/// The position of the name that is spelt so, or else of the only one that differs in letter case or spacing.
pub(super) fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<usize> {
    let mut alike = names.clone().enumerate().filter(|(_, other)| folded(other) == folded(name));
    let only = alike.next().filter(|_| alike.next().is_none());
    names.clone().position(|other| other == name).or(only.map(|(at, _)| at))
}

/// For a message.
pub(super) fn names(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { listed(names.iter().map(String::as_str), 12) }
}
