//! How features are brought to a common scale, alike in training and in prediction.

use burn_scatter_data::{SparseRows, Table};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// Each row is made to sum to 1, as in the published results on citation graphs.
    RowSums,
    /// These columns are changed, in ascending order, and the others stay.
    Columns(Vec<ColumnScale>),
    /// The same for the sources and for the targets.
    Kinds([Vec<ColumnScale>; 2]),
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

    pub fn of(features: &Table) -> Vec<Self> {
        let shape = [features.rows(), features.width()];
        match features.stored() {
            Ok(dense) => Self::of_entries(shape, (0..shape[1] as u32).cycle().zip(dense.iter().copied())),
            Err(sparse) => Self::of_entries(shape, sparse.columns.iter().copied().zip(sparse.values.iter().copied())),
        }
    }

    pub fn apply(scales: &[Self], mut features: Table) -> Table {
        let mut by_column = vec![None; features.width()];
        scales.iter().for_each(|scale| by_column[scale.column as usize] = Some(scale));
        if let Some(stored) = features.as_sparse() {
            // Centring moves the zeros too.
            let centred: Vec<_> = scales.iter().filter(|it| it.centre != 0.0).map(|it| (it.column, 0.0)).collect();
            let mut filled = SparseRows::default();
            (0..features.rows()).for_each(|row| filled.push(stored.row(row).chain(centred.iter().copied())));
            features = Table::sparse(filled, features.width()).expect("the columns are the table's");
        }
        features.update_rows(|_, columns, values| {
            for (&column, value) in columns.iter().zip(values) {
                if let Some(Self { centre, spread, .. }) = by_column[column as usize] {
                    *value = ((f64::from(*value) - centre) / spread) as f32;
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix<const COLUMNS: usize>(rows: &[[f32; COLUMNS]]) -> Table {
        let mut entries = SparseRows::default();
        rows.iter().for_each(|row| entries.push((0..).zip(*row).filter(|entry| entry.1 != 0.0)));
        Table::sparse(entries, COLUMNS).unwrap()
    }

    #[test]
    fn measurements_are_standardised_and_other_columns_stay_sparse() {
        // A measurement, a flag, a rare count, a rare fraction and a constant.
        let trained = matrix(&[
            [1999.0, 1.0, 0.0, 0.5, 7.0],
            [2001.0, 1.0, 8.0, 0.0, 7.0],
            [1999.0, 1.0, 0.0, 0.0, 7.0],
            [2001.0, 0.0, -2.0, 0.0, 7.0],
        ]);
        let scales = ColumnScale::of(&trained);
        let expected = [
            [-1.0, 1.0, 0.0, 0.5, 1.0],
            [1.0, 1.0, 1.0, 0.0, 1.0],
            [-1.0, 1.0, 0.0, 0.0, 1.0],
            [1.0, 0.0, -0.25, 0.0, 1.0],
        ];
        assert_eq!(ColumnScale::apply(&scales, trained.clone().densified()), matrix(&expected).densified());
        assert_eq!(ColumnScale::apply(&scales, trained), matrix(&expected));

        let unseen = ColumnScale::apply(&scales, matrix(&[[0.0, 0.0, 16.0, 3.0, 0.0]]));
        assert_eq!(unseen, matrix(&[[-2000.0, 0.0, 2.0, 3.0, 0.0]]));
    }
}
