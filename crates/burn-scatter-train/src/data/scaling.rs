//! How features are brought to a common scale, alike in training and in prediction.

use std::collections::BTreeMap;

use burn_scatter_data::{SparseRows, Table};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Values count for a column's mean and deviation as if they were within so many robust deviations of its median.
const FENCE: f64 = 5.0;
/// That moves no more than this share of the distinct values at each end, or these few. More are no mistakes, but a part of the data.
const WILD_SHARE: f64 = 0.02;
const FEW_WILD: usize = 2;
/// A normal distribution's middle half is so many deviations wide.
const QUARTILES_APART: f64 = 1.349;
/// A scaled value grows with its logarithm from the first of these on, and ends at the second.
const BOUNDS: [f64; 2] = [4.0, 12.0];
/// A scaled value past this is probably a mistake, or a code for "unknown".
const FAR: f64 = 100.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    /// Each row is made to sum to 1, as in the published results on citation graphs.
    RowSums,
    /// These columns are changed, in ascending order, and the others stay.
    Columns(Vec<ColumnScale>),
    /// The same for the sources and for the targets.
    Kinds([Vec<ColumnScale>; 2]),
    /// The same for each table of a database.
    Tables(Vec<Vec<ColumnScale>>),
}

/// `x` becomes `(x - centre) / spread`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ColumnScale {
    column: u32,
    centre: f64,
    spread: f64,
}

/// How many values of each column were far from the others.
pub type FarValues = BTreeMap<u32, usize>;

/// The values of one column in some rows.
#[derive(Clone, Default)]
pub struct Column {
    /// Those other than zero.
    values: Vec<f32>,
    rows: usize,
}

impl Column {
    pub fn all(features: &Table, rows: impl ExactSizeIterator<Item = usize>) -> Vec<Self> {
        let mut columns = vec![Self { values: Vec::new(), rows: rows.len() }; features.width()];
        for (column, value) in rows.flat_map(|row| features.row(row)).filter(|entry| entry.1 != 0.0) {
            columns[column as usize].values.push(value);
        }
        columns
    }

    pub fn is_constant(&self) -> bool {
        self.values.is_empty() || (self.values.len() == self.rows && self.values.iter().all(|&it| it == self.values[0]))
    }

    /// Measurements are standardised: the columns that vary, are mostly not zero, and are not all 0 or 1. The others must
    /// stay sparse, so they are only divided by their size.
    fn centre_and_spread(&self, is_robust: bool) -> Option<(f64, f64)> {
        let mut values: Vec<_> = self.values.iter().copied().map(f64::from).collect();
        if values.iter().all(|&value| value == 1.0) {
            return None;
        }
        if 2 * values.len() <= self.rows || self.is_constant() {
            values.iter_mut().for_each(|value| *value = value.abs());
            values.sort_unstable_by(f64::total_cmp);
            let (median, largest) = (values[(values.len() - 1) / 2], values[values.len() - 1]);
            return if is_robust {
                Some((0.0, largest.min((FENCE * median).max(tame_range(&values)[1]))))
            } else {
                (largest > 1.0).then_some((0.0, largest))
            };
        }
        values.resize(self.rows, 0.0);
        if is_robust {
            fence(&mut values);
        }
        let mean = values.iter().sum::<f64>() / self.rows as f64;
        Some((mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / self.rows as f64).sqrt()))
    }
}

/// Moves the values that are far from the median nearer to it. They must not all be equal.
fn fence(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| values[(values.len() - 1) * quarter / 4]);
    let mut deviation = (high - low) / QUARTILES_APART;
    if deviation == 0.0 {
        let mut distances: Vec<_> = values.iter().map(|value| (value - median).abs()).filter(|&it| it > 0.0).collect();
        distances.sort_unstable_by(f64::total_cmp);
        deviation = distances[(distances.len() - 1) / 2];
    }
    let [least, most] = tame_range(values);
    let [least, most] = [least.min(median - FENCE * deviation), most.max(median + FENCE * deviation)];
    values.iter_mut().for_each(|value| *value = value.clamp(least, most));
}

/// The ends of values that ascend, without those that may be wild. A code such as 9999 counts once, however often it comes.
fn tame_range(values: &[f64]) -> [f64; 2] {
    let mut distinct = values.to_vec();
    distinct.dedup();
    let (last, wild) = (distinct.len() - 1, ((distinct.len() as f64 * WILD_SHARE) as usize).max(FEW_WILD));
    [distinct[wild.min(last)], distinct[last.saturating_sub(wild)]]
}

/// Keeps the order of large values, but lets none of them outweigh the rest.
pub fn bounded(value: f64) -> f64 {
    let [linear, most] = BOUNDS;
    if value.abs() <= linear { value } else { (linear + (value.abs() - linear).ln_1p()).min(most).copysign(value) }
}

impl ColumnScale {
    /// Scaling that `is_robust` follows neither a few wild values nor a column's unit. Only checkpoints of formats 1 and 2
    /// have the other.
    pub fn of(columns: &[Column], is_robust: bool) -> Vec<Self> {
        let scale = |(column, values): (usize, &Column)| {
            values.centre_and_spread(is_robust).map(|(centre, spread)| Self { column: column as u32, centre, spread })
        };
        columns.par_iter().enumerate().filter_map(scale).collect()
    }

    /// Scaling that `is_robust` is also [`bounded`], and counts the values that are `far` out.
    pub fn apply(scales: &[Self], mut features: Table, is_robust: bool, far: &mut FarValues) -> Table {
        let mut by_column = vec![(0.0, 1.0); features.width()];
        scales.iter().for_each(|scale| by_column[scale.column as usize] = (scale.centre, scale.spread));
        // Centring moves the zeros too.
        let centred: Vec<_> = scales.iter().filter(|it| it.centre != 0.0).map(|it| (it.column, 0.0)).collect();
        if centred.len() == features.width() {
            features = features.densified();
        } else if let Some(stored) = features.as_sparse().filter(|_| !centred.is_empty()) {
            let mut filled = SparseRows::default();
            (0..features.rows()).for_each(|row| filled.push(stored.row(row).chain(centred.iter().copied())));
            features = Table::sparse(filled, features.width()).expect("the columns are the table's");
        }
        features.update_rows(|_, columns, values| {
            for (&column, value) in columns.iter().zip(values) {
                let (centre, spread) = by_column[column as usize];
                let scaled = (f64::from(*value) - centre) / spread;
                if is_robust && scaled.abs() > FAR {
                    *far.entry(column).or_default() += 1;
                }
                *value = if is_robust { bounded(scaled) } else { scaled } as f32;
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

    fn scaled(trained: &Table, features: Table, is_robust: bool) -> (Table, FarValues) {
        let (scales, mut far) =
            (ColumnScale::of(&Column::all(trained, 0..trained.rows()), is_robust), FarValues::new());
        (ColumnScale::apply(&scales, features, is_robust, &mut far), far)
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
        let mut expected = [
            [-1.0, 1.0, 0.0, 1.0, 1.0],
            [1.0, 1.0, 1.0, 0.0, 1.0],
            [-1.0, 1.0, 0.0, 0.0, 1.0],
            [1.0, 0.0, -0.25, 0.0, 1.0],
        ];
        assert_eq!(scaled(&trained, trained.clone().densified(), true).0, matrix(&expected).densified());
        assert_eq!(scaled(&trained, trained.clone(), true).0, matrix(&expected));
        expected[0][3] = 0.5;
        assert_eq!(scaled(&trained, trained.clone(), false).0, matrix(&expected));

        let unseen = matrix(&[[-2000.0, 0.0, 16.0, 1.5, 0.0]]);
        assert_eq!(scaled(&trained, unseen.clone(), false).0, matrix(&[[-4000.0, 0.0, 2.0, 1.5, 0.0]]));
        assert_eq!(scaled(&trained, unseen, true), (matrix(&[[-12.0, 0.0, 2.0, 3.0, 0.0]]), [(0, 1)].into()));
    }

    #[test]
    fn a_common_code_is_wild_but_a_fifth_of_large_values_is_not() {
        let column = |large: fn(f32) -> f32| {
            let table =
                matrix(&Vec::from_iter((1..=100).map(|row| [if row > 80 { large(row as f32) } else { row as f32 }])));
            scaled(&table, table.clone(), true).0.to_dense()
        };
        let (coded, large) = (column(|_| 1e9), column(|row| 1e5 * (row - 70.0)));
        assert!(coded[79] - coded[0] > 0.5 && large[99] - large[80] > 2.0, "{coded:?} {large:?}");
    }

    #[test]
    fn how_wild_a_value_is_changes_no_other() {
        let with = |wild: f32| {
            let rows = (0..40).map(|row| if row == 0 { [wild; 2] } else { [row as f32, (row % 4 / 3 * row) as f32] });
            let table = matrix(&Vec::from_iter(rows));
            scaled(&table, table.clone(), true).0.to_dense()
        };
        assert_eq!(with(1e9), with(1e30));
        assert!(with(1e9)[2] < -1.0 && with(1e9)[78] > 1.0);
    }
}
