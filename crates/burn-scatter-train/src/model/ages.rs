//! How long ago a time was, as features.

use burn_scatter_data::RowExamples;

/// Each feature rises from 0 to 1 while the age grows by this factor, and the next then takes over. So a model needs no unit
/// of time, and treats an age that it never saw like the nearest that it did.
const FACTOR: f64 = 4.0;
/// They reach from a second, or one step, to 136 years.
const RAMPS: usize = 16;
const MICROS: f64 = 1e6;

/// The features of a row with so many times. The first is always 1, so that a table with neither columns nor times has an input.
pub fn width(times: usize) -> usize {
    1 + times * (1 + RAMPS)
}

/// Adds the features of a row as it is seen `now`. It has its `own` time, and other `dates`, which are unknown until they have passed.
pub fn push(values: &mut Vec<f32>, own: Option<i64>, dates: impl Iterator<Item = i64>, now: i64) {
    values.push(1.0);
    for time in own.into_iter().chain(dates.map(|date| if date < now { date } else { RowExamples::NO_TIME })) {
        let is_unknown = time == RowExamples::NO_TIME;
        let age = if is_unknown { 0 } else { now.saturating_sub(time).max(0) };
        let level = (age as f64 / MICROS).ln_1p() / FACTOR.ln();
        values.push(is_unknown.into());
        values.extend((0..RAMPS).map(|ramp| (level - ramp as f64).clamp(0.0, 1.0) as f32));
    }
}
