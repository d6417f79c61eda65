//! Large numbers that lie close together, such as Unix times that are seconds apart, which `f32` would blur.

use crate::ReadOptions;

/// So many values show how large a column's numbers are beside their spread.
pub(crate) const SAMPLED_VALUES: usize = 64;
/// A spread of fewer steps of `f32` than this is blurred.
const LEAST_STEPS: f64 = 1000.0;

/// What to take off a column's numbers before they are rounded, given some of them: their median, or 0 if they keep
/// their digits.
pub(crate) fn origin(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let quarter = |at: usize| values.get(values.len().saturating_sub(1) * at / 4).copied().unwrap_or(0.0);
    let (median, step) = (quarter(2), quarter(2).abs() * f64::from(f32::EPSILON));
    match [quarter(3) - quarter(1), quarter(4) - quarter(0)].into_iter().find(|&spread| spread > 0.0) {
        Some(spread) if spread < LEAST_STEPS * step => median,
        None if step > 1.0 => median,
        _ => 0.0,
    }
}

/// That of each column of values that are rounded already.
pub(crate) fn origins(values: &[f32], width: usize, options: ReadOptions) -> Vec<f64> {
    let rows = values.chunks(width).step_by((values.len() / width).div_ceil(SAMPLED_VALUES).max(1));
    let of_column = |column: usize| origin(rows.clone().map(|row| row[column].into()).collect());
    (0..width).map(|column| if options.as_for_early_checkpoint { 0.0 } else { of_column(column) }).collect()
}
