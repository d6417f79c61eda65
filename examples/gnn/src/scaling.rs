//! How features are brought to a common scale, alike in training and in prediction.

use std::mem::take;

use burn_scatter_data::{DenseMatrix, Matrix, SparseMatrix};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// Each row is made to sum to 1, as in the published results on citation graphs.
    RowSums,
    /// These columns are changed, in ascending order, and the others stay.
    Columns(Vec<ColumnScale>),
}

/// `x` becomes `(x - centre) / spread`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ColumnScale {
    column: u32,
    centre: f64,
    spread: f64,
}

/// What the values of a column other than zero come to.
#[derive(Clone, Copy, Default)]
struct Column {
    count: usize,
    sum: f64,
    /// The smallest and the largest.
    range: Option<[f64; 2]>,
    /// Of the differences from the mean.
    squares: f64,
}

impl Column {
    fn centre_and_spread(&self, rows: usize) -> Option<(f64, f64)> {
        let [low, high] = self.range?;
        let is_constant = self.count == rows && low == high;
        if 2 * self.count > rows && [low, high] != [1.0; 2] && !is_constant {
            let mean = self.sum / rows as f64;
            let of_zeros = (rows - self.count) as f64 * mean * mean;
            return Some((mean, ((self.squares + of_zeros) / rows as f64).sqrt()));
        }
        let largest = high.max(-low);
        (largest > 1.0).then_some((0.0, largest))
    }
}

impl ColumnScale {
    /// Standardises measurements: the columns that vary, are mostly not zero, and are not all 0 or 1.
    /// The others must stay sparse, so they are only shrunk to within ±1.
    fn of_entries([rows, columns]: [usize; 2], entries: impl Iterator<Item = (u32, f32)> + Clone) -> Vec<Self> {
        let mut columns = vec![Column::default(); columns];
        let entries = entries.filter(|&(_, value)| value != 0.0).map(|(at, value)| (at as usize, f64::from(value)));
        for (at, value) in entries.clone() {
            let Column { count, sum, range, .. } = &mut columns[at];
            let [low, high] = range.unwrap_or([value; 2]);
            (*count, *sum, *range) = (*count + 1, *sum + value, Some([low.min(value), high.max(value)]));
        }
        for (at, value) in entries {
            columns[at].squares += (value - columns[at].sum / rows as f64).powi(2);
        }
        let scale = |(column, values): (u32, Column)| {
            values.centre_and_spread(rows).map(|(centre, spread)| Self { column, centre, spread })
        };
        (0..).zip(columns).filter_map(scale).collect()
    }

    pub fn of_dense(DenseMatrix { width, values, .. }: &DenseMatrix) -> Vec<Self> {
        Self::of_entries([values.len() / width, *width], (0..*width as u32).cycle().zip(values.iter().copied()))
    }

    pub fn apply_to_dense(scales: &[Self], features: &mut DenseMatrix) {
        for row in features.values.chunks_mut(features.width) {
            scales.iter().for_each(|scale| row[scale.column as usize] = scale.apply(row[scale.column as usize]));
        }
    }

    fn apply(&self, value: f32) -> f32 {
        ((f64::from(value) - self.centre) / self.spread) as f32
    }
}

impl Scaling {
    pub fn of_columns(features: &Matrix) -> Self {
        Self::Columns(match features {
            Matrix::Dense(dense) => ColumnScale::of_dense(dense),
            Matrix::Sparse(sparse) => {
                let entries = sparse.column_ids.iter().copied().zip(sparse.values.iter().copied());
                ColumnScale::of_entries([sparse.rows, sparse.columns], entries)
            }
        })
    }

    pub fn apply(&self, features: &mut Matrix) {
        match (self, features) {
            (Self::Columns(scales), Matrix::Dense(dense)) => ColumnScale::apply_to_dense(scales, dense),
            (Self::Columns(scales), Matrix::Sparse(sparse)) => Self::apply_to_sparse(scales, sparse),
            (Self::RowSums, Matrix::Sparse(sparse)) => sparse.normalize_rows(),
            (Self::RowSums, Matrix::Dense(_)) => unreachable!("the data sets with names are sparse"),
        }
    }

    fn apply_to_sparse(scales: &[ColumnScale], features: &mut SparseMatrix) {
        let mut by_column = vec![None; features.columns];
        scales.iter().for_each(|scale| by_column[scale.column as usize] = Some(scale));
        // Centring moves the zeros too.
        let centred: Vec<_> =
            scales.iter().filter(|scale| scale.centre != 0.0).map(|scale| (scale.column, 0.0)).collect();
        let SparseMatrix { rows, row_ids, column_ids, values, .. } = features;
        let mut stored = take(row_ids).into_iter().zip(take(column_ids).into_iter().zip(take(values))).peekable();
        let mut entries = Vec::new();
        for row in 0..*rows as u32 {
            entries.extend(std::iter::from_fn(|| stored.next_if(|entry| entry.0 == row)).map(|(_, entry)| entry));
            entries.extend(&centred);
            // The sort is stable, so a stored value is kept in place of its zero.
            entries.sort_by_key(|&(column, _)| column);
            entries.dedup_by_key(|&mut (column, _)| column);
            for (column, value) in entries.drain(..) {
                row_ids.push(row);
                column_ids.push(column);
                values.push(by_column[column as usize].map_or(value, |scale| scale.apply(value)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix<const COLUMNS: usize>(rows: &[[f32; COLUMNS]]) -> Matrix {
        let mut matrix = burn_scatter_data::karate_club().features;
        (matrix.rows, matrix.columns) = (rows.len(), COLUMNS);
        let cells = (0..).zip(rows).flat_map(|(row, values)| (0..).zip(*values).map(move |(at, it)| ((row, at), it)));
        ((matrix.row_ids, matrix.column_ids), matrix.values) = cells.filter(|cell| cell.1 != 0.0).unzip();
        matrix.into()
    }

    #[test]
    fn measurements_are_standardised_and_other_columns_stay_sparse() {
        // A measurement, a flag, a rare count, a rare fraction and a constant.
        let mut trained = matrix(&[
            [1999.0, 1.0, 0.0, 0.5, 7.0],
            [2001.0, 1.0, 8.0, 0.0, 7.0],
            [1999.0, 1.0, 0.0, 0.0, 7.0],
            [2001.0, 0.0, -2.0, 0.0, 7.0],
        ]);
        let scaling = Scaling::of_columns(&trained);
        scaling.apply(&mut trained);
        let expected = [
            [-1.0, 1.0, 0.0, 0.5, 1.0],
            [1.0, 1.0, 1.0, 0.0, 1.0],
            [-1.0, 1.0, 0.0, 0.0, 1.0],
            [1.0, 0.0, -0.25, 0.0, 1.0],
        ];
        assert_eq!(trained, matrix(&expected));

        let mut unseen = matrix(&[[0.0, 0.0, 16.0, 3.0, 0.0]]);
        scaling.apply(&mut unseen);
        assert_eq!(unseen, matrix(&[[-2000.0, 0.0, 2.0, 3.0, 0.0]]));
    }
}
