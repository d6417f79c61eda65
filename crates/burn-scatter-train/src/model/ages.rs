//! How old a row is, as features.

use burn_scatter_data::RowExamples;

/// Each feature rises from 0 to 1 while the age grows by this factor, and the next then takes over. So a model needs no unit
/// of time, and treats an age that it never saw like the nearest that it did.
const FACTOR: f64 = 4.0;
/// They reach from a second, or one step, to 136 years.
const RAMPS: usize = 16;
const MICROS: f64 = 1e6;

/// The first feature is always 1, so that a table with neither columns nor times has an input.
pub fn width(has_times: bool) -> usize {
    if has_times { 2 + RAMPS } else { 1 }
}

/// Adds the features of a row with this `time`, as seen `now`.
pub fn push(values: &mut Vec<f32>, time: Option<i64>, now: i64) {
    values.push(1.0);
    match time {
        None => {}
        Some(RowExamples::NO_TIME) => values.extend([1.0].into_iter().chain([0.0; RAMPS])),
        Some(time) => {
            let level = (now.saturating_sub(time).max(0) as f64 / MICROS).ln_1p() / FACTOR.ln();
            values.push(0.0);
            values.extend((0..RAMPS).map(|ramp| (level - ramp as f64).clamp(0.0, 1.0) as f32));
        }
    }
}
