//! Which columns of `nodes.csv` are features, and what stands in when none is.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::quoted;
use crate::sparse::Entry;
use crate::table::{Table, folded};
use crate::text::composed;

/// What the feature columns of a [`CsvDataset`](crate::CsvDataset) stand for.
///
/// Later versions will read what this one serialises.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CsvEncoding {
    /// The columns of `nodes.csv` with these names.
    Columns(Vec<String>),
    /// One column for each of these ids, 1 for that node alone. Used when the file has no features.
    Ids(Vec<String>),
}

impl CsvEncoding {
    /// The name of each feature column.
    pub fn names(&self) -> &[String] {
        match self {
            Self::Columns(names) | Self::Ids(names) => names,
        }
    }
}

/// The table's column for each feature.
pub(super) fn choose_columns(
    table: &Table,
    reserved: &[Option<usize>],
    trained: Option<&CsvEncoding>,
    notes: &mut Vec<String>,
) -> Result<Vec<usize>, Error> {
    let mut unused: BTreeSet<_> = table.named_columns().filter(|&column| !reserved.contains(&Some(column))).collect();
    let mut exact = HashMap::new();
    let mut loose = HashMap::<_, Vec<_>>::new();
    for &column in &unused {
        if let Some(first) = exact.insert(table.name(column), column) {
            return Err(table.repeated_name(first, column));
        }
        loose.entry(folded(table.name(column))).or_default().push(column);
    }
    let names = match trained {
        None => return Ok(Vec::from_iter(unused)),
        Some(CsvEncoding::Columns(names)) => names.as_slice(),
        Some(CsvEncoding::Ids(_)) => &[],
    };

    // Exact names come first, since words such as `US` and `us` can be two features.
    let only_loose_match = |name| match loose.get(&folded(name))?.as_slice() {
        &[column] => Some(column),
        _ => None,
    };
    let mut columns = Vec::new();
    for name in names {
        let column = exact.get(name.as_str()).copied().or_else(|| only_loose_match(name));
        columns.push(column.filter(|column| unused.remove(column)).ok_or_else(|| {
            table.file.error(table.header.line, format!("the model needs a column {}, which is missing", quoted(name)))
        })?);
    }
    notes.extend(table.note_unused(unused.into_iter()));
    Ok(columns)
}

/// The one-hot entries of the nodes whose ids are `known`, and the numbers of the other nodes.
pub(super) fn encode_ids(ids: &[String], known: &[String]) -> (Vec<Entry>, Vec<u32>) {
    let columns: HashMap<_, _> = known.iter().map(|id| composed(id)).zip(0..).collect();
    let (mut entries, mut unknown) = (Vec::new(), Vec::new());
    for (row, id) in (0..).zip(ids) {
        match columns.get(&composed(id)) {
            Some(&column) => entries.push(Entry { row, column, value: 1.0 }),
            None => unknown.push(row),
        }
    }
    (entries, unknown)
}
