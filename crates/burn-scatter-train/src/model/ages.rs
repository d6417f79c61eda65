//! The times of a row, as features.

use burn_scatter_data::{DateColumn, RowExamples};

use super::layout::TableShape;

/// Each feature of an age rises from 0 to 1 while the age grows by this factor, and the next then takes over. So a model needs no
/// unit of time, and treats an age that it never saw like the nearest that it did.
const FACTOR: f64 = 4.0;
/// They reach from a second, or one step, to 136 years.
const RAMPS: usize = 16;
const MICROS: f64 = 1e6;
/// A date counts as no further from its column's centre than so many spreads.
const FURTHEST: f64 = 8.0;

/// The first feature is always 1, so that a table with neither columns nor times has an input.
pub fn width(TableShape { has_times, dates, .. }: TableShape) -> usize {
    1 + usize::from(has_times) * (1 + RAMPS) + 2 * dates
}

/// Adds the features of a `row` as it is seen `now`: the age of its own time, and each of its `dates` that has passed.
/// Each comes after a flag, which is 1 if it is unknown.
pub fn push(values: &mut Vec<f32>, times: Option<&[i64]>, dates: &[DateColumn], row: usize, now: i64) {
    let known = |time: i64| Some(time).filter(|&time| time != RowExamples::NO_TIME);
    values.push(1.0);
    if let Some(time) = times.map(|times| known(times[row])) {
        let level = time.map_or(0.0, |time| (now.saturating_sub(time).max(0) as f64 / MICROS).ln_1p() / FACTOR.ln());
        values.push(time.is_none().into());
        values.extend((0..RAMPS).map(|ramp| (level - ramp as f64).clamp(0.0, 1.0) as f32));
    }
    for column in dates {
        let date = known(column.times[row]).filter(|&date| date < now);
        let scaled = date.map_or(0.0, |date| date.saturating_sub(column.centre) as f64 / column.spread as f64);
        values.extend([date.is_none().into(), scaled.clamp(-FURTHEST, FURTHEST) as f32]);
    }
}
