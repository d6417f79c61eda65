//! How features are brought to a common scale, alike in training and in prediction.

use burn_scatter_data::SparseMatrix;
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

/// The values of a column other than zero.
#[derive(Clone, Default)]
struct Column(Vec<f64>);

impl Column {
    fn centre_and_spread(&self, rows: usize) -> Option<(f64, f64)> {
        let Self(values) = self;
        if 2 * values.len() > rows && values.iter().any(|&value| value != 1.0) {
            let mean = values.iter().sum::<f64>() / rows as f64;
            let of_zeros = (rows - values.len()) as f64 * mean * mean;
            let squares = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() + of_zeros;
            let is_constant = values.len() == rows && values.iter().all(|&value| value == values[0]);
            if !is_constant {
                return Some((mean, (squares / rows as f64).sqrt()));
            }
        }
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        (largest > 1.0).then_some((0.0, largest))
    }
}

impl Scaling {
    /// Standardises measurements: the columns that vary, are mostly not zero, and are not all 0 or 1.
    /// The others must stay sparse, so they are only shrunk to within ±1.
    pub fn of_columns(features: &SparseMatrix) -> Self {
        let mut columns = vec![Column::default(); features.columns];
        for (&column, &value) in features.column_ids.iter().zip(&features.values) {
            columns[column as usize].0.push(value.into());
        }
        let scale = |(column, values): (u32, Column)| {
            values.centre_and_spread(features.rows).map(|(centre, spread)| ColumnScale { column, centre, spread })
        };
        Self::Columns((0..).zip(columns).filter_map(scale).collect())
    }

    pub fn apply(&self, features: &mut SparseMatrix) {
        let Self::Columns(scales) = self else {
            return features.normalize_rows();
        };
        let positions = features.row_ids.iter().copied().zip(features.column_ids.iter().copied());
        let mut entries: Vec<_> = positions.zip(features.values.iter().copied()).collect();
        // Centring moves the zeros too. The sort is stable, so a stored value is kept in place of its zero.
        for scale in scales.iter().filter(|scale| scale.centre != 0.0) {
            entries.extend((0..features.rows as u32).map(|row| ((row, scale.column), 0.0)));
        }
        entries.sort_by_key(|&(position, _)| position);
        entries.dedup_by_key(|&mut (position, _)| position);
        for ((_, column), value) in &mut entries {
            if let Ok(at) = scales.binary_search_by_key(column, |scale| scale.column) {
                *value = ((f64::from(*value) - scales[at].centre) / scales[at].spread) as f32;
            }
        }
        ((features.row_ids, features.column_ids), features.values) = entries.into_iter().unzip();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix<const COLUMNS: usize>(rows: &[[f32; COLUMNS]]) -> SparseMatrix {
        let mut matrix = burn_scatter_data::karate_club().features;
        (matrix.rows, matrix.columns) = (rows.len(), COLUMNS);
        let cells = (0..).zip(rows).flat_map(|(row, values)| (0..).zip(*values).map(move |(at, it)| ((row, at), it)));
        ((matrix.row_ids, matrix.column_ids), matrix.values) = cells.filter(|cell| cell.1 != 0.0).unzip();
        matrix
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
