//! The exponential and the logarithm in f64.

use crate::parallel;

/// The elements of work that one call is worth.
const WORK: usize = 16;

/// The exponential or the logarithm of each value.
pub fn exp_or_log(x: &[f64], is_log: bool, out: &mut [f64]) {
    let function = if is_log { f64::ln } else { f64::exp };
    parallel::for_rows(out, 1, WORK, &|first, out| {
        out.iter_mut().zip(&x[first..]).for_each(|(out, &value)| *out = function(value));
    });
}
