//! What the features stand for.

use serde::{Deserialize, Serialize};

use crate::Table;

/// What the features of a [`TableDataset`](crate::TableDataset) stand for.
///
/// Later versions will read what this one serialises.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableEncoding {
    pub(super) nodes: NodeEncoding,
    pub(super) edges: Vec<Field>,
    /// Whether the edges have times.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_times: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NodeEncoding {
    Fields(Vec<Field>),
    /// One column for each of these ids, 1 for that node alone.
    Ids(Vec<String>),
    /// Of the sources and of the targets.
    Kinds([KindEncoding; 2]),
}

/// The features of one of two kinds of node: those of the fields, and then a column for each of the ids.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct KindEncoding {
    pub name: String,
    pub fields: Vec<Field>,
    pub ids: Vec<String>,
}

/// A column of a table, which becomes one feature or one for each category, and then perhaps a flag.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Field {
    pub name: String,
    pub kind: Kind,
    /// What stands in for a missing value. Without it, that is an error.
    pub fill: Option<f32>,
    /// Whether a last feature is 1 where the cell is missing.
    pub has_flag: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Number,
    /// 0 or 1.
    Boolean,
    /// The days since 1970.
    Date,
    /// In the form of [`category`](super::cells::category), ascending.
    Categories(Vec<String>),
    /// The same, where a cell may hold several.
    Sets(Vec<String>),
}

impl Kind {
    pub fn categories(&self) -> Option<&[String]> {
        if let Self::Categories(names) | Self::Sets(names) = self { Some(names) } else { None }
    }
}

impl TableEncoding {
    /// For a model whose features are the numbers in the columns with these names. A missing number is an error.
    pub fn of_numbers(names: Vec<String>) -> Self {
        let field = |name| Field { name, kind: Kind::Number, fill: None, has_flag: false };
        Self {
            nodes: NodeEncoding::Fields(names.into_iter().map(field).collect()),
            edges: Vec::new(),
            has_times: false,
        }
    }

    /// For a model with a feature for each of these ids, which is 1 for that node alone.
    pub fn of_ids(ids: Vec<String>) -> Self {
        Self { nodes: NodeEncoding::Ids(ids), edges: Vec::new(), has_times: false }
    }

    /// Whether the nodes are of one kind, and have no features but their ids.
    pub fn has_only_ids(&self) -> bool {
        matches!(self.nodes, NodeEncoding::Ids(_))
    }

    /// Fills the missing cells of the nodes' `features` with the means of these `rows`, such as those that train, and
    /// keeps the means for prediction. [`Graph::map_features`](crate::Graph::map_features) applies it to a graph.
    ///
    /// # Panics
    ///
    /// If `features` were not read for training with this encoding, or a row is out of range.
    pub fn fill_from(&mut self, features: Table, rows: &[u32]) -> Table {
        let NodeEncoding::Fields(fields) = &mut self.nodes else { return features };
        let mut counts = vec![false; features.rows()];
        rows.iter().for_each(|&row| counts[row as usize] = true);
        fill(fields, features, |row| counts[row])
    }
}

impl Field {
    pub fn width(&self) -> usize {
        self.kind.categories().map_or(1, <[_]>::len) + usize::from(self.has_flag)
    }
}

/// The position of the field that each feature belongs to.
pub(super) fn owners(fields: &[Field]) -> Vec<usize> {
    fields.iter().enumerate().flat_map(|(at, field)| std::iter::repeat_n(at, field.width())).collect()
}

/// Fills with the means of the rows that count.
pub(super) fn fill(fields: &mut [Field], features: Table, counts: impl Fn(usize) -> bool) -> Table {
    let (owners, are_sets) = (owners(fields), Vec::from_iter(fields.iter().map(|it| matches!(it.kind, Kind::Sets(_)))));
    // Features that these fields did not make have no cells that are known to be missing.
    let Some(entries) = features.as_sparse().filter(|_| features.width() == owners.len()) else { return features };
    let rows = || (0..features.rows()).filter(|&row| counts(row));
    let mut sums = vec![(0.0, rows().count()); fields.len()];
    for row in rows().map(|row| entries.offsets[row]..entries.offsets[row + 1]) {
        for (field, at, is_missing) in stored_cells(&owners, &are_sets, &entries.columns[row.clone()]) {
            let (sum, count) = &mut sums[field];
            if is_missing { *count -= 1 } else { *sum += f64::from(entries.values[row.start + at]) }
        }
    }
    let means: Vec<_> = sums.into_iter().map(|(sum, count)| (sum / count.max(1) as f64) as f32).collect();
    for (field, &mean) in fields.iter_mut().zip(&means).filter(|(field, _)| field.kind.categories().is_none()) {
        field.fill = field.fill.and(Some(mean));
    }
    features.update_rows(|_, columns, values| {
        stored_cells(&owners, &are_sets, columns)
            .filter(|&(.., is_missing)| is_missing)
            .for_each(|(field, at, _)| values[at] = means[field]);
    })
}

/// For each cell that has entries among a row's `columns`: its field, its first entry, and whether it is missing.
/// A missing value is stored, and its flag is the next entry.
fn stored_cells(owners: &[usize], are_sets: &[bool], columns: &[u32]) -> impl Iterator<Item = (usize, usize, bool)> {
    columns.chunk_by(|&a, &b| owners[a as usize] == owners[b as usize]).scan(0, |end, cell| {
        *end += cell.len();
        let field = owners[cell[0] as usize];
        Some((field, *end - cell.len(), cell.len() > 1 && !are_sets[field]))
    })
}
