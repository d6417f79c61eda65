//! Sparse feature matrices.

use std::ops::Range;

/// A matrix in coordinate form, sorted by row and then by column, with no position repeated.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct SparseMatrix {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// The row of each entry, `[entries]`.
    pub row_ids: Vec<u32>,
    /// The column of each entry, `[entries]`.
    pub column_ids: Vec<u32>,
    /// The value of each entry, `[entries]`.
    pub values: Vec<f32>,
}

impl SparseMatrix {
    /// Scales each row to sum to 1. A row that sums to 0 stays as it is.
    ///
    /// # Panics
    ///
    /// If the fields were edited so that a row id is out of range.
    pub fn normalize_rows(&mut self) {
        // Finite `f32` values can overflow an `f32` sum.
        let mut sums = vec![0.0_f64; self.rows];
        for (&row, &value) in self.row_ids.iter().zip(&self.values) {
            sums[row as usize] += f64::from(value);
        }
        for (&row, value) in self.row_ids.iter().zip(&mut self.values) {
            let sum = sums[row as usize];
            if sum != 0.0 {
                *value = (f64::from(*value) / sum) as f32;
            }
        }
    }

    /// All `rows × columns` values, row by row.
    ///
    /// # Panics
    ///
    /// If that many values cannot be addressed, or the fields were edited so that an id is out
    /// of range or order.
    pub fn to_dense(&self) -> Vec<f32> {
        self.dense_rows(0..self.rows)
    }

    /// The values of some rows, such as one graph's, row by row.
    ///
    /// # Panics
    ///
    /// If `rows` ends past the last row, and as [`to_dense`](Self::to_dense) does.
    pub fn dense_rows(&self, rows: Range<usize>) -> Vec<f32> {
        assert!(rows.end <= self.rows, "rows {rows:?} are out of range for {} rows", self.rows);
        let [start, end] = [rows.start, rows.end].map(|at| self.row_ids.partition_point(|&row| (row as usize) < at));
        let mut dense = vec![0.0; rows.len().saturating_mul(self.columns)];
        for entry in start..end {
            let row = self.row_ids[entry] as usize - rows.start;
            dense[row * self.columns..][..self.columns][self.column_ids[entry] as usize] = self.values[entry];
        }
        dense
    }

    pub(crate) fn with_columns(columns: usize) -> Self {
        Self::from_entries(0, columns, Vec::new())
    }

    /// Adds an entry to the row after the last whole one.
    pub(crate) fn push(&mut self, column: u32, value: f32) {
        self.row_ids.push(self.rows as u32);
        self.column_ids.push(column);
        self.values.push(value);
    }

    pub(crate) fn from_entries(rows: usize, columns: usize, mut entries: Vec<Entry>) -> Self {
        entries.sort_unstable_by_key(|entry| (entry.row, entry.column));
        Self {
            rows,
            columns,
            row_ids: entries.iter().map(|entry| entry.row).collect(),
            column_ids: entries.iter().map(|entry| entry.column).collect(),
            values: entries.iter().map(|entry| entry.value).collect(),
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry> {
        let positions = self.row_ids.iter().zip(&self.column_ids);
        positions.zip(&self.values).map(|((&row, &column), &value)| Entry { row, column, value })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f32,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_columns(rows: usize, entries: &[(u32, u32, f32)]) -> SparseMatrix {
        let entries = entries.iter().map(|&(row, column, value)| Entry { row, column, value });
        SparseMatrix::from_entries(rows, 2, entries.collect())
    }

    #[test]
    fn normalized_rows_sum_to_one() {
        let mut matrix = two_columns(2, &[(0, 0, 1.0), (0, 1, 3.0), (1, 0, f32::MAX), (1, 1, f32::MAX)]);
        matrix.normalize_rows();
        assert_eq!(matrix.to_dense(), [0.25, 0.75, 0.5, 0.5]);
    }

    #[test]
    fn rows_that_sum_to_zero_stay() {
        let mut matrix = two_columns(3, &[(1, 0, 0.0), (2, 0, 2.0), (2, 1, -2.0)]);
        matrix.normalize_rows();
        assert_eq!(matrix.to_dense(), [0.0, 0.0, 0.0, 0.0, 2.0, -2.0]);
    }
}
