//! What the features stand for.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Matrix, SparseMatrix};

/// What R, pandas, spreadsheets and databases write for a missing value.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "nan", "null", "\\n", "?"];

/// What the features of a [`TableDataset`](crate::TableDataset) stand for.
///
/// Later versions will read what this one serialises.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableEncoding {
    pub(super) nodes: NodeEncoding,
    pub(super) edges: Vec<Field>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NodeEncoding {
    Fields(Vec<Field>),
    /// One column for each of these ids, 1 for that node alone.
    Ids(Vec<String>),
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
    /// In the form of [`category`], ascending.
    Categories(Vec<String>),
}

impl TableEncoding {
    /// Fills the missing cells of the nodes' `features` with the means of these `rows`, such as those that train, and
    /// keeps the means for prediction.
    ///
    /// # Panics
    ///
    /// If `features` were not read for training with this encoding, or a row is out of range.
    pub fn fill_from(&mut self, features: &mut Matrix, rows: &[u32]) {
        let Matrix::Sparse(features) = features else { panic!("the features of tables are sparse") };
        if let NodeEncoding::Fields(fields) = &mut self.nodes {
            let mut counts = vec![false; features.rows];
            rows.iter().for_each(|&row| counts[row as usize] = true);
            fill(fields, features, &counts);
        }
    }
}

impl Field {
    pub fn width(&self) -> usize {
        let values = if let Kind::Categories(names) = &self.kind { names.len() } else { 1 };
        values + usize::from(self.has_flag)
    }
}

/// The position of the field that each feature belongs to.
pub(super) fn owners(fields: &[Field]) -> Vec<usize> {
    fields.iter().enumerate().flat_map(|(at, field)| std::iter::repeat_n(at, field.width())).collect()
}

/// Fills with the means of the rows that count. A missing value is stored, and its flag is the next entry.
pub(super) fn fill(fields: &mut [Field], features: &mut SparseMatrix, counts: &[bool]) {
    let (owners, rows) = (owners(fields), counts.iter().filter(|&&counts| counts).count());
    let SparseMatrix { row_ids, column_ids, values, .. } = features;
    let owner = |entry: usize| owners[column_ids[entry] as usize];
    let is_flag_of =
        |next, entry| next < row_ids.len() && (row_ids[next], owner(next)) == (row_ids[entry], owner(entry));
    let (mut sums, mut missing, mut entry) = (vec![(0.0, rows); fields.len()], Vec::new(), 0);
    while entry < values.len() {
        let (is_missing, (sum, count)) = (is_flag_of(entry + 1, entry), &mut sums[owner(entry)]);
        match (counts[row_ids[entry] as usize], is_missing) {
            (true, true) => *count -= 1,
            (true, false) => *sum += f64::from(values[entry]),
            (false, _) => {}
        }
        missing.extend(is_missing.then_some(entry));
        entry += 1 + usize::from(is_missing);
    }
    let means: Vec<_> = sums.into_iter().map(|(sum, count)| (sum / count.max(1) as f64) as f32).collect();
    missing.into_iter().for_each(|entry| values[entry] = means[owner(entry)]);
    for (field, mean) in fields.iter_mut().zip(means).filter(|(field, _)| !matches!(field.kind, Kind::Categories(_))) {
        field.fill = field.fill.and(Some(mean));
    }
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing))
}

pub(super) fn truth(cell: &str) -> Option<bool> {
    [("false", false), ("true", true)].into_iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|it| it.1)
}

/// The same for texts that differ in case, width, spacing or a final full stop.
pub(super) fn category(cell: &str) -> String {
    let text: String = if cell.is_ascii() { cell.into() } else { cell.nfkc().collect() };
    text.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
